// The custom calls that take sizes as values, and clusters of unranked ops.

// check: keep-constants
func.func @dynamic_top_k() {
  %x = stablehlo.constant dense<[1.0, 3.0, 3.0, 2.0, 5.0]> : tensor<5xf32>
  %k = stablehlo.constant dense<2> : tensor<i32>
  %r:2 = stablehlo.custom_call @stablehlo.dynamic_top_k(%x, %k)
      : (tensor<5xf32>, tensor<i32>) -> (tensor<?xf32>, tensor<?xi32>)
  %wanted0 = stablehlo.constant dense<[5.0, 3.0]> : tensor<2xf32>
  "check.expect_eq"(%r#0, %wanted0) : (tensor<?xf32>, tensor<2xf32>) -> ()
  %wanted1 = stablehlo.constant dense<[4, 1]> : tensor<2xi32>
  "check.expect_eq"(%r#1, %wanted1) : (tensor<?xi32>, tensor<2xi32>) -> ()
  return
}

// -----

// Without aggregation, the shape operands ask for more than k elements.
// check: keep-constants
func.func @dynamic_approx_top_k() {
  %x = stablehlo.constant dense<[1.0, 4.0, 3.0, 2.0, 5.0]> : tensor<5xf32>
  %positions = stablehlo.iota dim = 0 : tensor<5xi32>
  %least = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %none = stablehlo.constant dense<-1> : tensor<i32>
  %k = stablehlo.constant dense<2> : tensor<i32>
  %shape = stablehlo.constant dense<3> : tensor<1xi32>
  %r:2 = stablehlo.custom_call @stablehlo.dynamic_approx_top_k(%x, %positions, %least, %none, %k,
      %shape, %shape) {
    called_computations = [@greater], indices_of_shape_operands = dense<[5, 6]> : tensor<2xi64>,
    mhlo.backend_config = {aggregate_to_topk = false, reduction_dim = 0 : i64}
  } : (tensor<5xf32>, tensor<5xi32>, tensor<f32>, tensor<i32>, tensor<i32>, tensor<1xi32>,
       tensor<1xi32>) -> (tensor<?xf32>, tensor<?xi32>)
  %wanted0 = stablehlo.constant dense<[5.0, 4.0, 3.0]> : tensor<3xf32>
  "check.expect_eq"(%r#0, %wanted0) : (tensor<?xf32>, tensor<3xf32>) -> ()
  %wanted1 = stablehlo.constant dense<[4, 1, 2]> : tensor<3xi32>
  "check.expect_eq"(%r#1, %wanted1) : (tensor<?xi32>, tensor<3xi32>) -> ()
  return
}

func.func private @greater(%a: tensor<f32>, %b: tensor<f32>, %i: tensor<i32>, %j: tensor<i32>)
    -> tensor<i1> {
  %r = stablehlo.compare GT, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
  return %r : tensor<i1>
}

// -----

// The padded and dilated input is 0 1 0 2 0 3 0 4, and a window takes two elements, 3 apart.
// check: keep-constants
func.func @dynamic_reduce_window() {
  %x = stablehlo.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<1xi32>
  %two = stablehlo.constant dense<2> : tensor<1xi32>
  %three = stablehlo.constant dense<3> : tensor<1xi32>
  %padding = stablehlo.constant dense<[[1, 0]]> : tensor<1x2xi32>
  %r = stablehlo.custom_call @stablehlo.dynamic_reduce_window(%x, %zero, %two, %one, %two, %three,
      %padding) {called_computations = [@sum]}
      : (tensor<4xi32>, tensor<i32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>,
         tensor<1x2xi32>) -> tensor<?xi32>
  %wanted = stablehlo.constant dense<[2, 1, 3, 2, 4]> : tensor<5xi32>
  "check.expect_eq"(%r, %wanted) : (tensor<?xi32>, tensor<5xi32>) -> ()
  return
}

func.func private @sum(%a: tensor<i32>, %b: tensor<i32>) -> tensor<i32> {
  %r = stablehlo.add %a, %b : tensor<i32>
  return %r : tensor<i32>
}

// -----

// check: keep-constants
func.func @dynamic_rng_bit_generator() {
  %state = stablehlo.constant dense<[1, 2]> : tensor<2xui64>
  %shape = stablehlo.constant dense<[2, 3]> : tensor<2xi32>
  %r:2 = stablehlo.custom_call @stablehlo.dynamic_rng_bit_generator(%state, %shape)
      {rng_algorithm = #stablehlo<rng_algorithm THREE_FRY>}
      : (tensor<2xui64>, tensor<2xi32>) -> (tensor<2xui64>, tensor<?x?xui32>)
  %s:2 = stablehlo.rng_bit_generator %state, algorithm = THREE_FRY
      : (tensor<2xui64>) -> (tensor<2xui64>, tensor<2x3xui32>)
  "check.expect_eq"(%r#0, %s#0) : (tensor<2xui64>, tensor<2xui64>) -> ()
  "check.expect_eq"(%r#1, %s#1) : (tensor<?x?xui32>, tensor<2x3xui32>) -> ()
  return
}

// -----

func.func @shape_operands() {
  %x = stablehlo.constant dense<[1, 2]> : tensor<2xi32>
  %shape = stablehlo.constant dense<2> : tensor<1xi32>
  %r = stablehlo.custom_call @Sharding(%x, %shape)
      {indices_of_shape_operands = dense<1> : tensor<1xi64>}
      : (tensor<2xi32>, tensor<1xi32>) -> tensor<2xi32>
  check.expect_eq_const %r, dense<[1, 2]> : tensor<2xi32>
  return
}

// -----

func.func @rank_cluster() {
  %x = stablehlo.constant dense<[[10], [20]]> : tensor<2x1xi32>
  %y = stablehlo.constant dense<[1, 2, 3]> : tensor<3xi32>
  %r = "yoke.rank_cluster"(%x, %y) ({
  ^bb0(%a: tensor<*xi32>, %b: tensor<*xi32>):
    %sum = chlo.broadcast_add %a, %b : (tensor<*xi32>, tensor<*xi32>) -> tensor<*xi32>
    stablehlo.return %sum : tensor<*xi32>
  }) {shape_classes = dense<[0, 1]> : tensor<2xi64>, variants = ""}
      : (tensor<2x1xi32>, tensor<3xi32>) -> tensor<2x3xi32>
  check.expect_eq_const %r, dense<[[11, 12, 13], [21, 22, 23]]> : tensor<2x3xi32>
  return
}
