// Gathers and scatters of a single window, and scalars that pass through a tensor.

func.func @gather_of_one_window() {
  %x = stablehlo.constant dense<[[1, 2, 3, 4, 5], [6, 7, 8, 9, 10], [11, 12, 13, 14, 15],
      [16, 17, 18, 19, 20]]> : tensor<4x5xi32>
  %row = stablehlo.constant dense<9> : tensor<i32>
  %last_row = "stablehlo.gather"(%x, %row) {dimension_numbers = #stablehlo.gather<offset_dims = [0],
      collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 0>,
      slice_sizes = array<i64: 1, 5>} : (tensor<4x5xi32>, tensor<i32>) -> tensor<5xi32>
  check.expect_eq_const %last_row, dense<[16, 17, 18, 19, 20]> : tensor<5xi32>
  %column_and_row = stablehlo.constant dense<[[4, -1]]> : tensor<1x2xi8>
  %corner = "stablehlo.gather"(%x, %column_and_row) {dimension_numbers =
      #stablehlo.gather<offset_dims = [1, 2], start_index_map = [1, 0], index_vector_dim = 1>,
      slice_sizes = array<i64: 2, 2>} : (tensor<4x5xi32>, tensor<1x2xi8>) -> tensor<1x2x2xi32>
  check.expect_eq_const %corner, dense<[[[4, 5], [9, 10]]]> : tensor<1x2x2xi32>
  return
}

// -----

// check: keep-constants
func.func @gather_at_constant_indices() {
  %x = stablehlo.iota dim = 0 : tensor<2000xi32>
  %spaced = stablehlo.constant dense<[3, 503, 1003, 1503]> : tensor<4xi32>
  %strided = "stablehlo.gather"(%x, %spaced) {dimension_numbers =
      #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>,
      slice_sizes = array<i64: 1>} : (tensor<2000xi32>, tensor<4xi32>) -> tensor<4xi32>
  check.expect_eq_const %strided, dense<[3, 503, 1003, 1503]> : tensor<4xi32>
  // Evenly spaced too, until the last is clamped.
  %too_far = stablehlo.constant dense<[0, 700, 1400, 2100]> : tensor<4xi32>
  %clamped = "stablehlo.gather"(%x, %too_far) {dimension_numbers =
      #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>,
      slice_sizes = array<i64: 1>} : (tensor<2000xi32>, tensor<4xi32>) -> tensor<4xi32>
  check.expect_eq_const %clamped, dense<[0, 700, 1400, 1999]> : tensor<4xi32>
  %repeated = stablehlo.constant dense<[6, 6, 6, 6]> : tensor<4xi32>
  %copies = "stablehlo.gather"(%x, %repeated) {dimension_numbers =
      #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>,
      slice_sizes = array<i64: 1>} : (tensor<2000xi32>, tensor<4xi32>) -> tensor<4xi32>
  check.expect_eq_const %copies, dense<[6, 6, 6, 6]> : tensor<4xi32>
  return
}

// -----

// A dynamic_update_slice would clamp the second update, which a scatter drops.
func.func @scatter_of_one_window() {
  %x = stablehlo.constant dense<[1.0, 2.0, 3.0, 4.0, 5.0]> : tensor<5xf32>
  %update = stablehlo.constant dense<[-8.0, -9.0]> : tensor<2xf32>
  %fits = stablehlo.constant dense<[3]> : tensor<1xi32>
  %too_far = stablehlo.constant dense<[4]> : tensor<1xi32>
  %updated = "stablehlo.scatter"(%x, %fits, %update) ({
  ^bb0(%old: tensor<f32>, %new: tensor<f32>):
    stablehlo.return %new : tensor<f32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0],
      scatter_dims_to_operand_dims = [0], index_vector_dim = 0>}
      : (tensor<5xf32>, tensor<1xi32>, tensor<2xf32>) -> tensor<5xf32>
  check.expect_eq_const %updated, dense<[1.0, 2.0, 3.0, -8.0, -9.0]> : tensor<5xf32>
  %dropped = "stablehlo.scatter"(%x, %too_far, %update) ({
  ^bb0(%old: tensor<f32>, %new: tensor<f32>):
    stablehlo.return %new : tensor<f32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0],
      scatter_dims_to_operand_dims = [0], index_vector_dim = 0>}
      : (tensor<5xf32>, tensor<1xi32>, tensor<2xf32>) -> tensor<5xf32>
  check.expect_eq_const %dropped, dense<[1.0, 2.0, 3.0, 4.0, 5.0]> : tensor<5xf32>
  return
}

// -----

func.func @from_elements_and_extract() {
  %x = stablehlo.constant dense<[[5, 6], [7, 8]]> : tensor<2x2xi32>
  %positions = stablehlo.constant dense<[1]> : tensor<1xindex>
  %zero = arith.constant 0 : index
  %nine = arith.constant 9 : i32
  %one = tensor.extract %positions[%zero] : tensor<1xindex>
  %seven = tensor.extract %x[%one, %zero] : tensor<2x2xi32>
  %pair = tensor.from_elements %nine, %seven : tensor<2xi32>
  %first = tensor.extract %pair[%zero] : tensor<2xi32>
  %second = tensor.extract %pair[%one] : tensor<2xi32>
  %r = tensor.from_elements %second, %first, %second : tensor<3xi32>
  check.expect_eq_const %r, dense<[7, 9, 7]> : tensor<3xi32>
  return
}

// -----

func.func @concatenate_and_slice() {
  %a = stablehlo.constant dense<4> : tensor<i32>
  %b = stablehlo.constant dense<-9> : tensor<i32>
  %0 = stablehlo.reshape %a : (tensor<i32>) -> tensor<1xi32>
  %1 = stablehlo.reshape %b : (tensor<i32>) -> tensor<1xi32>
  %pair = stablehlo.concatenate %0, %1, dim = 0 : (tensor<1xi32>, tensor<1xi32>) -> tensor<2xi32>
  %2 = stablehlo.slice %pair [1:2] : (tensor<2xi32>) -> tensor<1xi32>
  %r = stablehlo.reshape %2 : (tensor<1xi32>) -> tensor<i32>
  check.expect_eq_const %r, dense<-9> : tensor<i32>
  return
}
