// TensorFlow's index ops. An index out of range reads zero, or is dropped.

func.func @gathers() {
  %x = stablehlo.constant dense<[[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]> : tensor<3x2xf32>
  %rows = stablehlo.constant dense<[2, -1, 0, 3]> : tensor<4xi32>
  %gather = "tf.Gather"(%x, %rows) : (tensor<3x2xf32>, tensor<4xi32>) -> tensor<4x2xf32>
  check.expect_eq_const %gather, dense<[[5.0, 6.0], [0.0, 0.0], [1.0, 2.0], [0.0, 0.0]]>
      : tensor<4x2xf32>
  %points = stablehlo.constant dense<[[2, 1], [0, 2], [1, 0], [-1, 1]]> : tensor<4x2xi64>
  %gather_nd = "tf.GatherNd"(%x, %points) : (tensor<3x2xf32>, tensor<4x2xi64>) -> tensor<4xf32>
  check.expect_eq_const %gather_nd, dense<[6.0, 0.0, 3.0, 0.0]> : tensor<4xf32>
  return
}

// -----

// check: keep-constants
func.func @gather_with_batch_dims() {
  %x = stablehlo.constant dense<[[[1, 2, 3], [4, 5, 6]], [[7, 8, 9], [10, 11, 12]]]>
      : tensor<2x2x3xi32>
  %columns = stablehlo.constant dense<[[2, 0], [1, 3]]> : tensor<2x2xi32>
  %axis = "tf.Const"() {value = dense<-1> : tensor<i32>} : () -> tensor<i32>
  %r = "tf.GatherV2"(%x, %columns, %axis) {batch_dims = 1 : i64}
      : (tensor<2x2x3xi32>, tensor<2x2xi32>, tensor<i32>) -> tensor<2x2x2xi32>
  check.expect_eq_const %r, dense<[[[3, 1], [6, 4]], [[8, 0], [11, 0]]]> : tensor<2x2x2xi32>
  return
}

// -----

func.func @scatters() {
  %x = stablehlo.constant dense<[10, 20, 30]> : tensor<3xi32>
  %slots = stablehlo.constant dense<[[2], [0], [3], [2], [-1]]> : tensor<5x1xi32>
  %updates = stablehlo.constant dense<[50, 4, 99, 7, 99]> : tensor<5xi32>
  %shape = "tf.Const"() {value = dense<3> : tensor<1xi32>} : () -> tensor<1xi32>
  %from_zeros = "tf.ScatterNd"(%slots, %updates, %shape)
      : (tensor<5x1xi32>, tensor<5xi32>, tensor<1xi32>) -> tensor<3xi32>
  check.expect_eq_const %from_zeros, dense<[4, 0, 57]> : tensor<3xi32>
  %add = "tf.TensorScatterAdd"(%x, %slots, %updates)
      : (tensor<3xi32>, tensor<5x1xi32>, tensor<5xi32>) -> tensor<3xi32>
  check.expect_eq_const %add, dense<[14, 20, 87]> : tensor<3xi32>
  %sub = "tf.TensorScatterSub"(%x, %slots, %updates)
      : (tensor<3xi32>, tensor<5x1xi32>, tensor<5xi32>) -> tensor<3xi32>
  check.expect_eq_const %sub, dense<[6, 20, -27]> : tensor<3xi32>
  %min = "tf.TensorScatterMin"(%x, %slots, %updates)
      : (tensor<3xi32>, tensor<5x1xi32>, tensor<5xi32>) -> tensor<3xi32>
  check.expect_eq_const %min, dense<[4, 20, 7]> : tensor<3xi32>
  %max = "tf.TensorScatterMax"(%x, %slots, %updates)
      : (tensor<3xi32>, tensor<5x1xi32>, tensor<5xi32>) -> tensor<3xi32>
  check.expect_eq_const %max, dense<[10, 20, 50]> : tensor<3xi32>
  %update = "tf.TensorScatterUpdate"(%x, %slots, %updates)
      : (tensor<3xi32>, tensor<5x1xi32>, tensor<5xi32>) -> tensor<3xi32>
  check.expect_eq_const %update, dense<[4, 20, 7]> : tensor<3xi32>
  return
}
