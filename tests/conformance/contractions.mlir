// Dots and convolutions, on whole numbers so that every order of summation agrees.

func.func @dot_general() {
  %a = stablehlo.constant dense<[[[[-4.0, -6.0], [5.0, 6.0]], [[4.0, 2.0], [3.0, 1.0]]],
      [[[-1.0, 0.0], [-2.0, -1.0]], [[-3.0, -5.0], [-4.0, -6.0]]],
      [[[5.0, 6.0], [4.0, 2.0]], [[3.0, 1.0], [2.0, 0.0]]]]> : tensor<3x2x2x2xf32>
  %b = stablehlo.constant dense<[[[[-3.0, -5.0], [-4.0, -6.0]], [[5.0, 6.0], [4.0, 2.0]],
      [[3.0, 1.0], [2.0, 0.0]]], [[[-4.0, -6.0], [5.0, 6.0]], [[4.0, 2.0], [3.0, 1.0]],
      [[-1.0, 0.0], [-2.0, -1.0]]]]> : tensor<2x3x2x2xf32>
  %r = stablehlo.dot_general %a, %b, batching_dims = [1] x [2],
      contracting_dims = [3, 0] x [0, 1], precision = [HIGHEST, DEFAULT]
      : (tensor<3x2x2x2xf32>, tensor<2x3x2x2xf32>) -> tensor<2x2x2xf32>
  check.expect_eq_const %r,
      dense<[[[40.0, 55.0], [-43.0, -71.0]], [[-29.0, -24.0], [-37.0, -26.0]]]> : tensor<2x2x2xf32>
  return
}

// -----

func.func @dots_of_other_types() {
  %bytes = stablehlo.constant dense<[[127, -128], [100, 90]]> : tensor<2x2xi8>
  %widened = stablehlo.dot_general %bytes, %bytes, contracting_dims = [1] x [0]
      : (tensor<2x2xi8>, tensor<2x2xi8>) -> tensor<2x2xi32>
  check.expect_eq_const %widened, dense<[[3329, -27776], [21700, -4700]]> : tensor<2x2xi32>
  %halves = stablehlo.constant dense<[[255.0, 1.0], [3.0, -129.0]]> : tensor<2x2xbf16>
  %exact = stablehlo.dot_general %halves, %halves, contracting_dims = [1] x [0]
      : (tensor<2x2xbf16>, tensor<2x2xbf16>) -> tensor<2x2xf32>
  check.expect_eq_const %exact, dense<[[65028.0, 126.0], [378.0, 16644.0]]> : tensor<2x2xf32>
  %z = stablehlo.constant dense<[[(1.0, 2.0), (-0.0, -1.0)], [(3.0, 0.0), (2.0, -2.0)]]>
      : tensor<2x2xcomplex<f64>>
  %complex = stablehlo.dot_general %z, %z, contracting_dims = [1] x [0]
      : (tensor<2x2xcomplex<f64>>, tensor<2x2xcomplex<f64>>) -> tensor<2x2xcomplex<f64>>
  check.expect_eq_const %complex, dense<[[(-3.0, 1.0), (0.0, -3.0)], [(9.0, 0.0), (0.0, -11.0)]]>
      : tensor<2x2xcomplex<f64>>
  %flags = stablehlo.constant dense<[[true, true], [false, true]]> : tensor<2x2xi1>
  %reachable = stablehlo.dot_general %flags, %flags, contracting_dims = [1] x [0]
      : (tensor<2x2xi1>, tensor<2x2xi1>) -> tensor<2x2xi1>
  check.expect_eq_const %reachable, dense<[[true, true], [false, true]]> : tensor<2x2xi1>
  return
}

// -----

func.func @dot_and_einsum() {
  %a = stablehlo.constant dense<[[-4.0, -6.0, 5.0], [6.0, 4.0, 2.0], [3.0, 1.0, -1.0]]>
      : tensor<3x3xf64>
  %v = stablehlo.constant dense<[2.0, -1.0, 5.0]> : tensor<3xf64>
  %av = stablehlo.dot %a, %v : (tensor<3x3xf64>, tensor<3xf64>) -> tensor<3xf64>
  check.expect_eq_const %av, dense<[23.0, 18.0, 0.0]> : tensor<3xf64>
  %scaled = "stablehlo.einsum"(%a, %v) {einsum_config = "ij,i->ji"}
      : (tensor<3x3xf64>, tensor<3xf64>) -> tensor<3x3xf64>
  check.expect_eq_const %scaled, dense<[[-8.0, -6.0, 15.0], [-12.0, -4.0, 5.0], [10.0, -2.0, -5.0]]>
      : tensor<3x3xf64>
  %trace = "stablehlo.unary_einsum"(%a) {einsum_config = "ii->"} : (tensor<3x3xf64>) -> tensor<f64>
  check.expect_eq_const %trace, dense<-1.0> : tensor<f64>
  return
}

// -----

// The last row, and then the last term, is in no group.
func.func @ragged_dot() {
  %a = stablehlo.constant dense<[[1.0, 2.0], [3.0, 4.0], [5.0, 6.0], [7.0, 8.0]]> : tensor<4x2xf32>
  %experts = stablehlo.constant dense<[[[-4.0, -6.0], [5.0, 6.0]], [[4.0, 2.0], [3.0, 1.0]],
      [[-1.0, 0.0], [-2.0, -1.0]]]> : tensor<3x2x2xf32>
  %sizes = stablehlo.constant dense<[1, 0, 2]> : tensor<3xi32>
  %rows = "chlo.ragged_dot"(%a, %experts, %sizes)
      {ragged_dot_dimension_numbers = #chlo.ragged_dot<lhs_contracting_dimensions = [1],
      rhs_contracting_dimensions = [1], lhs_ragged_dimensions = [0], rhs_group_dimensions = [0]>}
      : (tensor<4x2xf32>, tensor<3x2x2xf32>, tensor<3xi32>) -> tensor<4x2xf32>
  check.expect_eq_const %rows, dense<[[6.0, 6.0], [-11.0, -4.0], [-17.0, -6.0], [0.0, 0.0]]>
      : tensor<4x2xf32>
  %terms = "chlo.ragged_dot"(%a, %a, %sizes)
      {ragged_dot_dimension_numbers = #chlo.ragged_dot<lhs_contracting_dimensions = [0],
      rhs_contracting_dimensions = [0], lhs_ragged_dimensions = [0]>}
      : (tensor<4x2xf32>, tensor<4x2xf32>, tensor<3xi32>) -> tensor<3x2x2xf32>
  check.expect_eq_const %terms, dense<[[[1.0, 2.0], [2.0, 4.0]], [[0.0, 0.0], [0.0, 0.0]],
      [[34.0, 42.0], [42.0, 52.0]]]> : tensor<3x2x2xf32>
  return
}

// -----

func.func @convolution() {
  %image = stablehlo.constant dense<[[[[-4.0, -6.0], [5.0, 6.0], [4.0, 2.0], [3.0, 1.0]],
      [[-1.0, 0.0], [-2.0, -1.0], [-3.0, -5.0], [-4.0, -6.0]], [[5.0, 6.0], [4.0, 2.0], [3.0, 1.0],
      [2.0, 0.0]], [[-2.0, -1.0], [-3.0, -5.0], [-4.0, -6.0], [5.0, 6.0]]]]> : tensor<1x4x4x2xf32>
  %kernel = stablehlo.constant dense<[[[[-3.0, -5.0], [-4.0, -6.0]], [[5.0, 6.0], [4.0, 2.0]],
      [[3.0, 1.0], [2.0, 0.0]]], [[[-4.0, -6.0], [5.0, 6.0]], [[4.0, 2.0], [3.0, 1.0]],
      [[-1.0, 0.0], [-2.0, -1.0]]]]> : tensor<2x3x2x2xf32>
  %r = stablehlo.convolution(%image, %kernel) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, f, 0, 1],
      window = {stride = [2, 1], pad = [[1, 1], [0, 1]]}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
      : (tensor<1x4x4x2xf32>, tensor<2x3x2x2xf32>) -> tensor<1x2x3x3xf32>
  check.expect_eq_const %r, dense<[[[[16.0, 27.0, 9.0], [-3.0, -42.0, -14.0], [-49.0, 12.0, 85.0]],
      [[2.0, 15.0, -5.0], [3.0, -21.0, 1.0], [-16.0, 14.0, 98.0]]]]> : tensor<1x2x3x3xf32>
  return
}

// -----

func.func @convolution_dilated_and_reversed() {
  %signal = stablehlo.constant dense<[[[1, 2, 3, 4, 5]]]> : tensor<1x1x5xi32>
  %kernel = stablehlo.constant dense<[[[100, 10, 1]]]> : tensor<1x1x3xi32>
  %r = stablehlo.convolution(%signal, %kernel) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0],
      window = {pad = [[2, -1]], lhs_dilate = [2], rhs_dilate = [3], reverse = [true]}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
      : (tensor<1x1x5xi32>, tensor<1x1x3xi32>) -> tensor<1x1x4xi32>
  check.expect_eq_const %r, dense<[[[300, 20, 401, 30]]]> : tensor<1x1x4xi32>
  return
}

// -----

func.func @convolution_in_groups() {
  %signal = stablehlo.constant
      dense<[[[-4.0, -6.0, 5.0], [6.0, 4.0, 2.0], [3.0, 1.0, -1.0], [0.0, -2.0, -1.0]],
      [[-3.0, -5.0, -4.0], [-6.0, 5.0, 6.0], [4.0, 2.0, 3.0], [1.0, 2.0, 0.0]]]> : tensor<2x4x3xf32>
  %narrow = stablehlo.constant dense<[[[-4.0, -6.0], [5.0, 6.0]], [[4.0, 2.0], [3.0, 1.0]],
      [[-1.0, 0.0], [-2.0, -1.0]], [[-3.0, -5.0], [-4.0, -6.0]]]> : tensor<4x2x2xf32>
  %wide = stablehlo.constant dense<[[[-4.0, -6.0], [5.0, 6.0], [4.0, 2.0], [3.0, 1.0]],
      [[-1.0, 0.0], [-2.0, -1.0], [-3.0, -5.0], [-4.0, -6.0]]]> : tensor<2x4x2xf32>
  %by_feature = stablehlo.convolution(%signal, %narrow) dim_numbers = [b, f, 0]x[o, i,
      0]->[b, f, 0], window = {} {batch_group_count = 1 : i64, feature_group_count = 2 : i64}
      : (tensor<2x4x3xf32>, tensor<4x2x2xf32>) -> tensor<2x4x2xf32>
  check.expect_eq_const %by_feature, dense<[[[106.0, 26.0], [-6.0, 0.0], [-1.0, 4.0], [-2.0, 16.0]],
      [[42.0, 105.0], [-35.0, -7.0], [-8.0, -6.0], [-38.0, -29.0]]]> : tensor<2x4x2xf32>
  %by_batch = stablehlo.convolution(%signal, %wide) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0],
      window = {} {batch_group_count = 2 : i64, feature_group_count = 1 : i64}
      : (tensor<2x4x3xf32>, tensor<2x4x2xf32>) -> tensor<1x2x2xf32>
  check.expect_eq_const %by_batch, dense<[[[118.0, 21.0], [-28.0, -40.0]]]> : tensor<1x2x2xf32>
  return
}

// -----

func.func @convolution_of_single_pixels() {
  %image = stablehlo.constant dense<[[[[-4.0, -6.0], [5.0, 6.0]], [[4.0, 2.0], [3.0, 1.0]],
      [[-1.0, 0.0], [-2.0, -1.0]]]]> : tensor<1x3x2x2xf16>
  %kernel = stablehlo.constant dense<[[[[1.0]], [[2.0]], [[3.0]]], [[[4.0]], [[5.0]], [[6.0]]]]>
      : tensor<2x3x1x1xf16>
  %r = stablehlo.convolution(%image, %kernel) dim_numbers = [b, f, 0, 1]x[o, i, 0, 1]->[b, 0, 1, f],
      window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
      : (tensor<1x3x2x2xf16>, tensor<2x3x1x1xf16>) -> tensor<1x2x2x2xf16>
  check.expect_eq_const %r, dense<[[[[1.0, -2.0], [-2.0, -14.0]], [[5.0, 23.0], [5.0, 23.0]]]]>
      : tensor<1x2x2x2xf16>
  return
}
