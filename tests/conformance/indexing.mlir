// Gather and scatter. What they do out of range is in edges.mlir.

func.func @gather_windows() {
  %x = stablehlo.constant dense<[[1, 2, 3, 4, 5], [6, 7, 8, 9, 10], [11, 12, 13, 14, 15],
      [16, 17, 18, 19, 20]]> : tensor<4x5xi32>
  // The index vectors lie along the first dimension, and give the column first.
  %starts = stablehlo.constant dense<[[0, 2, 1], [2, 0, 1]]> : tensor<2x3xi16>
  %r = "stablehlo.gather"(%x, %starts) {dimension_numbers = #stablehlo.gather<offset_dims = [0, 2],
      start_index_map = [1, 0], index_vector_dim = 0>, slice_sizes = array<i64: 2, 3>}
      : (tensor<4x5xi32>, tensor<2x3xi16>) -> tensor<2x3x3xi32>
  check.expect_eq_const %r, dense<[[[11, 12, 13], [3, 4, 5], [7, 8, 9]],
      [[16, 17, 18], [8, 9, 10], [12, 13, 14]]]> : tensor<2x3x3xi32>
  return
}

// -----

func.func @gather_with_batching_dimensions() {
  %x = stablehlo.constant dense<[[[1.0, 2.0, 3.0, 4.0], [5.0, 6.0, 7.0, 8.0]], [[9.0, 10.0, 11.0,
      12.0], [13.0, 14.0, 15.0, 16.0]], [[17.0, 18.0, 19.0, 20.0], [21.0, 22.0, 23.0, 24.0]]]>
      : tensor<3x2x4xf32>
  %starts = stablehlo.constant dense<[[2, 0], [1, 1], [0, 2]]> : tensor<3x2xi64>
  %r = "stablehlo.gather"(%x, %starts) {dimension_numbers = #stablehlo.gather<offset_dims = [2],
      collapsed_slice_dims = [0], operand_batching_dims = [1], start_indices_batching_dims = [1],
      start_index_map = [0], index_vector_dim = 2>, slice_sizes = array<i64: 1, 1, 2>}
      : (tensor<3x2x4xf32>, tensor<3x2xi64>) -> tensor<3x2x2xf32>
  check.expect_eq_const %r, dense<[[[17.0, 18.0], [5.0, 6.0]], [[9.0, 10.0], [13.0, 14.0]],
      [[1.0, 2.0], [21.0, 22.0]]]> : tensor<3x2x2xf32>
  return
}

// -----

func.func @torch_index_select() {
  %x = stablehlo.constant dense<[[[1, 2], [3, 4], [5, 6]], [[7, 8], [9, 10], [11, 12]]]>
      : tensor<2x3x2xi8>
  %index = stablehlo.constant dense<[[2, 0], [1, 1]]> : tensor<2x2xi32>
  %r = "stablehlo.torch_index_select"(%x, %index) {dim = 1 : i64, batch_dims = 1 : i64}
      : (tensor<2x3x2xi8>, tensor<2x2xi32>) -> tensor<2x2x2xi8>
  check.expect_eq_const %r, dense<[[[5, 6], [1, 2]], [[9, 10], [9, 10]]]> : tensor<2x2x2xi8>
  return
}

// -----

func.func @scatter_overlapping_windows() {
  %x = stablehlo.constant dense<0> : tensor<3x5xi32>
  %starts = stablehlo.constant dense<[[0, 1], [1, 2], [1, 0]]> : tensor<3x2xi32>
  %updates = stablehlo.constant dense<[[[1, 2, 3], [4, 5, 6]], [[7, 8, 9], [10, 11, 12]],
      [[13, 14, 15], [16, 17, 18]]]> : tensor<3x2x3xi32>
  %r = "stablehlo.scatter"(%x, %starts, %updates) ({
  ^bb0(%p: tensor<i32>, %q: tensor<i32>):
    %pq = stablehlo.add %p, %q : tensor<i32>
    stablehlo.return %pq : tensor<i32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1, 2],
      scatter_dims_to_operand_dims = [0, 1], index_vector_dim = 1>}
      : (tensor<3x5xi32>, tensor<3x2xi32>, tensor<3x2x3xi32>) -> tensor<3x5xi32>
  check.expect_eq_const %r, dense<[[0, 1, 2, 3, 0], [13, 18, 27, 14, 9], [16, 17, 28, 11, 12]]>
      : tensor<3x5xi32>
  return
}

// -----

func.func @scatter_with_batching_dimensions() {
  %x = stablehlo.constant dense<2.0> : tensor<2x4xf16>
  %starts = stablehlo.constant dense<[[3, 0], [1, 0], [3, 2]]> : tensor<3x2xui8>
  %updates = stablehlo.constant dense<[[1.5, 2.0], [-1.0, 3.0], [4.0, 0.25]]> : tensor<3x2xf16>
  %r = "stablehlo.scatter"(%x, %starts, %updates) ({
  ^bb0(%p: tensor<f16>, %q: tensor<f16>):
    %pq = stablehlo.multiply %p, %q : tensor<f16>
    stablehlo.return %pq : tensor<f16>
  }) {scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [1],
      input_batching_dims = [0], scatter_indices_batching_dims = [1],
      scatter_dims_to_operand_dims = [1], index_vector_dim = 2>}
      : (tensor<2x4xf16>, tensor<3x2xui8>, tensor<3x2xf16>) -> tensor<2x4xf16>
  check.expect_eq_const %r, dense<[[2.0, -2.0, 2.0, 12.0], [12.0, 2.0, 0.5, 2.0]]> : tensor<2x4xf16>
  return
}

// -----

func.func @scatter_two_tensors() {
  %best = stablehlo.constant dense<0.0> : tensor<3xf32>
  %owner = stablehlo.constant dense<-1> : tensor<3xi8>
  %slots = stablehlo.constant dense<[2, 0, 2, 2, 0]> : tensor<5xi32>
  %bids = stablehlo.constant dense<[1.5, 4.0, 6.0, 3.0, 4.0]> : tensor<5xf32>
  %bidders = stablehlo.constant dense<[0, 1, 2, 3, 4]> : tensor<5xi8>
  %prices, %owners = "stablehlo.scatter"(%best, %owner, %slots, %bids, %bidders) ({
  ^bb0(%price: tensor<f32>, %holder: tensor<i8>, %bid: tensor<f32>, %bidder: tensor<i8>):
    %wins = stablehlo.compare GT, %bid, %price : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %0 = stablehlo.select %wins, %bid, %price
        : (tensor<i1>, tensor<f32>, tensor<f32>) -> tensor<f32>
    %1 = stablehlo.select %wins, %bidder, %holder
        : (tensor<i1>, tensor<i8>, tensor<i8>) -> tensor<i8>
    stablehlo.return %0, %1 : tensor<f32>, tensor<i8>
  }) {scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0],
      scatter_dims_to_operand_dims = [0], index_vector_dim = 1>} : (tensor<3xf32>, tensor<3xi8>,
      tensor<5xi32>, tensor<5xf32>, tensor<5xi8>) -> (tensor<3xf32>, tensor<3xi8>)
  check.expect_eq_const %prices, dense<[4.0, 0.0, 6.0]> : tensor<3xf32>
  check.expect_eq_const %owners, dense<[1, -1, 2]> : tensor<3xi8>
  return
}

// -----

func.func @scatter_that_promotes() {
  %x = stablehlo.constant dense<[100, -100]> : tensor<2xi8>
  %slots = stablehlo.constant dense<[0, 1, 0]> : tensor<3xi32>
  %updates = stablehlo.constant dense<[100, -100, 100]> : tensor<3xi8>
  %r = "stablehlo.scatter"(%x, %slots, %updates) ({
  ^bb0(%p: tensor<i32>, %q: tensor<i32>):
    %pq = stablehlo.add %p, %q : tensor<i32>
    stablehlo.return %pq : tensor<i32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0],
      scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}
      : (tensor<2xi8>, tensor<3xi32>, tensor<3xi8>) -> tensor<2xi32>
  check.expect_eq_const %r, dense<[300, -200]> : tensor<2xi32>
  return
}
