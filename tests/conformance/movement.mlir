// Ops that move elements without changing them.

func.func @iota() {
  %columns = stablehlo.iota dim = 1 : tensor<2x3xi32>
  check.expect_eq_const %columns, dense<[[0, 1, 2], [0, 1, 2]]> : tensor<2x3xi32>
  %rows = stablehlo.iota dim = 0 : tensor<2x3xbf16>
  check.expect_eq_const %rows, dense<[[0.0, 0.0, 0.0], [1.0, 1.0, 1.0]]> : tensor<2x3xbf16>
  %complex = stablehlo.iota dim = 1 : tensor<2x3xcomplex<f32>>
  check.expect_eq_const %complex, dense<[[(0.0, 0.0), (1.0, 0.0), (2.0, 0.0)],
      [(0.0, 0.0), (1.0, 0.0), (2.0, 0.0)]]> : tensor<2x3xcomplex<f32>>
  return
}

// -----

func.func @broadcasts() {
  %x = stablehlo.constant dense<[[7], [-8]]> : tensor<2x1xi16>
  %stretched = stablehlo.broadcast_in_dim %x, dims = [2, 0] : (tensor<2x1xi16>) -> tensor<3x2x2xi16>
  check.expect_eq_const %stretched,
      dense<[[[7, -8], [7, -8]], [[7, -8], [7, -8]], [[7, -8], [7, -8]]]> : tensor<3x2x2xi16>
  %stacked = stablehlo.broadcast %x, sizes = [3] : (tensor<2x1xi16>) -> tensor<3x2x1xi16>
  check.expect_eq_const %stacked, dense<[[[7], [-8]], [[7], [-8]], [[7], [-8]]]> : tensor<3x2x1xi16>
  return
}

// -----

func.func @reshape_transpose_reverse() {
  %x = stablehlo.constant dense<[[[1, 2, 3, 4], [5, 6, 7, 8], [9, 10, 11, 12]],
      [[13, 14, 15, 16], [17, 18, 19, 20], [21, 22, 23, 24]]]> : tensor<2x3x4xi8>
  %transposed = stablehlo.transpose %x, dims = [2, 0, 1] : (tensor<2x3x4xi8>) -> tensor<4x2x3xi8>
  check.expect_eq_const %transposed, dense<[[[1, 5, 9], [13, 17, 21]], [[2, 6, 10], [14, 18, 22]],
      [[3, 7, 11], [15, 19, 23]], [[4, 8, 12], [16, 20, 24]]]> : tensor<4x2x3xi8>
  %reshaped = stablehlo.reshape %transposed : (tensor<4x2x3xi8>) -> tensor<6x4xi8>
  %reversed = stablehlo.reverse %reshaped, dims = [0, 1] : tensor<6x4xi8>
  check.expect_eq_const %reversed, dense<[[24, 20, 16, 12], [8, 4, 23, 19], [15, 11, 7, 3],
      [22, 18, 14, 10], [6, 2, 21, 17], [13, 9, 5, 1]]> : tensor<6x4xi8>
  return
}

// -----

func.func @slice_pad_concatenate() {
  %x = stablehlo.constant dense<[[1.0, 2.0, 3.0, 4.0, 5.0], [6.0, 7.0, 8.0, 9.0, 10.0],
      [11.0, 12.0, 13.0, 14.0, 15.0]]> : tensor<3x5xf32>
  %fill = stablehlo.constant dense<-1.0> : tensor<f32>
  %sliced = stablehlo.slice %x [1:3, 0:5:2] : (tensor<3x5xf32>) -> tensor<2x3xf32>
  check.expect_eq_const %sliced, dense<[[6.0, 8.0, 10.0], [11.0, 13.0, 15.0]]> : tensor<2x3xf32>
  // A negative edge cuts into what the interior padding has spread out.
  %padded = stablehlo.pad %sliced, %fill, low = [1, -1], high = [0, 2], interior = [1, 1]
      : (tensor<2x3xf32>, tensor<f32>) -> tensor<4x6xf32>
  check.expect_eq_const %padded,
      dense<[[-1.0, -1.0, -1.0, -1.0, -1.0, -1.0], [-1.0, 8.0, -1.0, 10.0, -1.0, -1.0],
      [-1.0, -1.0, -1.0, -1.0, -1.0, -1.0], [-1.0, 13.0, -1.0, 15.0, -1.0, -1.0]]> : tensor<4x6xf32>
  %joined = stablehlo.concatenate %sliced, %sliced, %sliced, dim = 1
      : (tensor<2x3xf32>, tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x9xf32>
  check.expect_eq_const %joined, dense<[[6.0, 8.0, 10.0, 6.0, 8.0, 10.0, 6.0, 8.0, 10.0],
      [11.0, 13.0, 15.0, 11.0, 13.0, 15.0, 11.0, 13.0, 15.0]]> : tensor<2x9xf32>
  return
}

// -----

func.func @dynamic_slices() {
  %x = stablehlo.constant dense<[[(1.0, -1.0), (2.0, -2.0), (3.0, -3.0), (4.0, -4.0)],
      [(5.0, -5.0), (6.0, -6.0), (7.0, -7.0), (8.0, -8.0)],
      [(9.0, -9.0), (10.0, -10.0), (11.0, -11.0), (12.0, -12.0)]]> : tensor<3x4xcomplex<f32>>
  %one = stablehlo.constant dense<1> : tensor<i64>
  %two = stablehlo.constant dense<2> : tensor<i64>
  %window = stablehlo.dynamic_slice %x, %one, %two, sizes = [2, 2]
      : (tensor<3x4xcomplex<f32>>, tensor<i64>, tensor<i64>) -> tensor<2x2xcomplex<f32>>
  check.expect_eq_const %window, dense<[[(7.0, -7.0), (8.0, -8.0)], [(11.0, -11.0), (12.0, -12.0)]]>
      : tensor<2x2xcomplex<f32>>
  // Row 2 is clamped to 1.
  %updated = stablehlo.dynamic_update_slice %x, %window, %two, %one : (tensor<3x4xcomplex<f32>>,
      tensor<2x2xcomplex<f32>>, tensor<i64>, tensor<i64>) -> tensor<3x4xcomplex<f32>>
  check.expect_eq_const %updated, dense<[[(1.0, -1.0), (2.0, -2.0), (3.0, -3.0), (4.0, -4.0)],
      [(5.0, -5.0), (7.0, -7.0), (8.0, -8.0), (8.0, -8.0)],
      [(9.0, -9.0), (11.0, -11.0), (12.0, -12.0), (12.0, -12.0)]]> : tensor<3x4xcomplex<f32>>
  return
}

// -----

func.func @tuples_tokens_and_barriers() {
  %x = stablehlo.constant dense<[1, 2]> : tensor<2xi32>
  %y = stablehlo.constant dense<0.5> : tensor<f32>
  %token = stablehlo.create_token : !stablehlo.token
  %later = stablehlo.after_all %token, %token : !stablehlo.token
  %inner = stablehlo.tuple %y, %later : tuple<tensor<f32>, !stablehlo.token>
  %outer = stablehlo.tuple %inner, %x : tuple<tuple<tensor<f32>, !stablehlo.token>, tensor<2xi32>>
  %second = stablehlo.get_tuple_element %outer[1]
      : (tuple<tuple<tensor<f32>, !stablehlo.token>, tensor<2xi32>>) -> tensor<2xi32>
  %p, %q = stablehlo.optimization_barrier %y, %second : tensor<f32>, tensor<2xi32>
  check.expect_eq %p, %y : tensor<f32>
  check.expect_eq %q, %x : tensor<2xi32>
  return
}

// -----

// check: keep-constants
func.func @shapes_as_values() {
  %x = stablehlo.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
  %size = stablehlo.get_dimension_size %x, dim = 1 : (tensor<2x3xi32>) -> tensor<i32>
  check.expect_eq_const %size, dense<3> : tensor<i32>
  %same = stablehlo.set_dimension_size %x, %size, dim = 1
      : (tensor<2x3xi32>, tensor<i32>) -> tensor<2x3xi32>
  check.expect_eq_const %same, dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
  %three = stablehlo.constant dense<3> : tensor<i32>
  %agree = stablehlo.compare EQ, %size, %three : (tensor<i32>, tensor<i32>) -> tensor<i1>
  stablehlo.custom_call @shape_assertion(%agree, %size)
      {error_message = "got {0} columns", has_side_effect = true} : (tensor<i1>, tensor<i32>) -> ()
  %shape = stablehlo.constant dense<[3, 2]> : tensor<2xi64>
  %iota = stablehlo.dynamic_iota %shape, dim = 0 : (tensor<2xi64>) -> tensor<3x2xi32>
  check.expect_eq_const %iota, dense<[[0, 0], [1, 1], [2, 2]]> : tensor<3x2xi32>
  %reshaped = stablehlo.dynamic_reshape %x, %shape
      : (tensor<2x3xi32>, tensor<2xi64>) -> tensor<3x2xi32>
  check.expect_eq_const %reshaped, dense<[[1, 2], [3, 4], [5, 6]]> : tensor<3x2xi32>
  %row = stablehlo.constant dense<[8, 9]> : tensor<2xi32>
  %rows = stablehlo.dynamic_broadcast_in_dim %row, %shape, dims = [1]
      : (tensor<2xi32>, tensor<2xi64>) -> tensor<3x2xi32>
  check.expect_eq_const %rows, dense<[[8, 9], [8, 9], [8, 9]]> : tensor<3x2xi32>
  %zeros = stablehlo.constant dense<[0, 0]> : tensor<2xi64>
  %limits = stablehlo.constant dense<[2, 3]> : tensor<2xi64>
  %steps = stablehlo.constant dense<[1, 2]> : tensor<2xi64>
  %sliced = stablehlo.real_dynamic_slice %x, %zeros, %limits, %steps
      : (tensor<2x3xi32>, tensor<2xi64>, tensor<2xi64>, tensor<2xi64>) -> tensor<2x2xi32>
  check.expect_eq_const %sliced, dense<[[1, 3], [4, 6]]> : tensor<2x2xi32>
  %padded = stablehlo.dynamic_pad %x, %three, %steps, %zeros, %zeros : (tensor<2x3xi32>,
      tensor<i32>, tensor<2xi64>, tensor<2xi64>, tensor<2xi64>) -> tensor<3x5xi32>
  check.expect_eq_const %padded, dense<[[3, 3, 3, 3, 3], [3, 3, 1, 2, 3], [3, 3, 4, 5, 6]]>
      : tensor<3x5xi32>
  %starts = stablehlo.constant dense<[[2], [0]]> : tensor<2x1xi32>
  %sizes = stablehlo.constant dense<[2, 1]> : tensor<2xi64>
  %columns = "stablehlo.dynamic_gather"(%x, %starts, %sizes) {dimension_numbers =
      #stablehlo.gather<offset_dims = [0], collapsed_slice_dims = [1], start_index_map = [1],
      index_vector_dim = 1>} : (tensor<2x3xi32>, tensor<2x1xi32>, tensor<2xi64>) -> tensor<2x2xi32>
  check.expect_eq_const %columns, dense<[[3, 1], [6, 4]]> : tensor<2x2xi32>
  %signal = stablehlo.constant dense<[[[1], [2], [3]]]> : tensor<1x3x1xi32>
  %taps = stablehlo.constant dense<[[[10]], [[1]]]> : tensor<2x1x1xi32>
  %padding = stablehlo.constant dense<[[1, 0]]> : tensor<1x2xi64>
  %filtered = "stablehlo.dynamic_conv"(%signal, %taps, %padding)
      {dimension_numbers = #stablehlo.conv<[b, 0, f]x[0, i, o]->[b, 0, f]>,
      batch_group_count = 1 : i64, feature_group_count = 1 : i64}
      : (tensor<1x3x1xi32>, tensor<2x1x1xi32>, tensor<1x2xi64>) -> tensor<1x3x1xi32>
  check.expect_eq_const %filtered, dense<[[[1], [12], [23]]]> : tensor<1x3x1xi32>
  return
}
