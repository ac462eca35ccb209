// Sorts and TopK. NaNs, zeros and ties are in edges.mlir.

func.func @sort_columns() {
  %x = stablehlo.constant dense<[[3, -1], [-7, 9], [5, 0], [3, -4]]> : tensor<4x2xi16>
  %r = "stablehlo.sort"(%x) ({
  ^bb0(%p: tensor<i16>, %q: tensor<i16>):
    %holds = stablehlo.compare GT, %p, %q : (tensor<i16>, tensor<i16>) -> tensor<i1>
    stablehlo.return %holds : tensor<i1>
  }) {dimension = 0 : i64, is_stable = true} : (tensor<4x2xi16>) -> tensor<4x2xi16>
  check.expect_eq_const %r, dense<[[5, 9], [3, 0], [3, -1], [-7, -4]]> : tensor<4x2xi16>
  return
}

// -----

func.func @sort_by_two_keys() {
  %major = stablehlo.constant dense<[200, 1, 200, 1, 0, 1]> : tensor<6xui8>
  %minor = stablehlo.constant dense<[0.5, 2.0, -1.0, 2.0, 9.0, -3.0]> : tensor<6xf64>
  %payload = stablehlo.constant dense<[(0.0, 1.0), (0.0, 2.0), (0.0, 3.0), (0.0, 4.0), (0.0, 5.0),
      (0.0, 6.0)]> : tensor<6xcomplex<f32>>
  %majors, %minors, %payloads = "stablehlo.sort"(%major, %minor, %payload) ({
  ^bb0(%a: tensor<ui8>, %b: tensor<ui8>, %c: tensor<f64>, %d: tensor<f64>, %e: tensor<complex<f32>>,
      %f: tensor<complex<f32>>):
    %less = stablehlo.compare LT, %a, %b : (tensor<ui8>, tensor<ui8>) -> tensor<i1>
    %tied = stablehlo.compare EQ, %a, %b : (tensor<ui8>, tensor<ui8>) -> tensor<i1>
    %less_after = stablehlo.compare LT, %c, %d : (tensor<f64>, tensor<f64>) -> tensor<i1>
    %before = stablehlo.select %tied, %less_after, %less
        : (tensor<i1>, tensor<i1>, tensor<i1>) -> tensor<i1>
    stablehlo.return %before : tensor<i1>
  }) {dimension = 0 : i64, is_stable = true} : (tensor<6xui8>, tensor<6xf64>,
      tensor<6xcomplex<f32>>) -> (tensor<6xui8>, tensor<6xf64>, tensor<6xcomplex<f32>>)
  check.expect_eq_const %majors, dense<[0, 1, 1, 1, 200, 200]> : tensor<6xui8>
  check.expect_eq_const %minors, dense<[9.0, -3.0, 2.0, 2.0, -1.0, 0.5]> : tensor<6xf64>
  check.expect_eq_const %payloads, dense<[(0.0, 5.0), (0.0, 6.0), (0.0, 2.0), (0.0, 4.0),
      (0.0, 3.0), (0.0, 1.0)]> : tensor<6xcomplex<f32>>
  return
}

// -----

func.func @sort_by_magnitude() {
  %x = stablehlo.constant dense<[-3.0, 1.0, 3.0, -0.5, -1.0, 2.0]> : tensor<6xf32>
  %r = "stablehlo.sort"(%x) ({
  ^bb0(%p: tensor<f32>, %q: tensor<f32>):
    %0 = stablehlo.abs %p : tensor<f32>
    %1 = stablehlo.abs %q : tensor<f32>
    %before = stablehlo.compare LT, %0, %1 : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %before : tensor<i1>
  }) {dimension = 0 : i64, is_stable = true} : (tensor<6xf32>) -> tensor<6xf32>
  check.expect_eq_const %r, dense<[-0.5, 1.0, -1.0, 2.0, -3.0, 3.0]> : tensor<6xf32>
  return
}

// -----

func.func @top_k() {
  %x = stablehlo.constant dense<[[1.0, -2.0, 8.0, 0.5, 3.0], [-4.0, -1.0, -9.0, -1.0, -2.0]]>
      : tensor<2x5xbf16>
  %values, %indices = chlo.top_k(%x, k = 3)
      : tensor<2x5xbf16> -> (tensor<2x3xbf16>, tensor<2x3xi32>)
  check.expect_eq_const %values, dense<[[8.0, 3.0, 1.0], [-1.0, -1.0, -2.0]]> : tensor<2x3xbf16>
  check.expect_eq_const %indices, dense<[[2, 4, 0], [1, 3, 4]]> : tensor<2x3xi32>
  return
}

// -----

func.func @top_k_as_custom_calls() {
  %x = stablehlo.constant dense<[7, 4000000000, 0, 9, 7]> : tensor<5xui32>
  %values, %indices = stablehlo.custom_call @TopK(%x)
      : (tensor<5xui32>) -> (tensor<3xui32>, tensor<3xi32>)
  check.expect_eq_const %values, dense<[4000000000, 9, 7]> : tensor<3xui32>
  check.expect_eq_const %indices, dense<[1, 3, 0]> : tensor<3xi32>
  %all, %order = stablehlo.custom_call @mhlo.topk(%x) {mhlo.attributes = {k = 5 : i64,
      largest = true}} : (tensor<5xui32>) -> (tensor<5xui32>, tensor<5xi32>)
  check.expect_eq_const %order, dense<[1, 3, 0, 4, 2]> : tensor<5xi32>
  return
}

// -----

func.func @approx_top_k() {
  %x = stablehlo.constant dense<[[3.0, 8.0], [1.0, -2.0], [7.0, 5.0], [2.0, 6.0]]> : tensor<4x2xf32>
  %index = stablehlo.iota dim = 0 : tensor<4x2xi32>
  %highest = stablehlo.constant dense<0x7F800000> : tensor<f32>
  %none = stablehlo.constant dense<-1> : tensor<i32>
  %values, %indices = stablehlo.custom_call @ApproxTopK(%x, %index, %highest, %none)
      {called_computations = [@less], mhlo.backend_config = {aggregate_to_topk = true,
      recall_target = 0.95 : f32, reduction_dim = 0 : i64, reduction_input_size_override = -1 : i64,
      top_k = 2 : i64}} : (tensor<4x2xf32>, tensor<4x2xi32>, tensor<f32>, tensor<i32>)
      -> (tensor<2x2xf32>, tensor<2x2xi32>)
  check.expect_eq_const %values, dense<[[1.0, -2.0], [2.0, 5.0]]> : tensor<2x2xf32>
  check.expect_eq_const %indices, dense<[[1, 1], [3, 2]]> : tensor<2x2xi32>
  return
}

func.func private @less(%p: tensor<f32>, %q: tensor<f32>, %i: tensor<i32>, %j: tensor<i32>)
    -> tensor<i1> {
  %r = stablehlo.compare LT, %p, %q : (tensor<f32>, tensor<f32>) -> tensor<i1>
  return %r : tensor<i1>
}
