// The elementwise ops that have one right answer.

func.func @signed_integers() {
  %x = stablehlo.constant dense<[17, -17, 0, 2147483647, -2147483648, -6]> : tensor<6xi32>
  %y = stablehlo.constant dense<[5, 5, 3, 2, 7, -6]> : tensor<6xi32>
  %abs = stablehlo.abs %x : tensor<6xi32>
  check.expect_eq_const %abs, dense<[17, 17, 0, 2147483647, -2147483648, 6]> : tensor<6xi32>
  %negate = stablehlo.negate %x : tensor<6xi32>
  check.expect_eq_const %negate, dense<[-17, 17, 0, -2147483647, -2147483648, 6]> : tensor<6xi32>
  %sign = stablehlo.sign %x : tensor<6xi32>
  check.expect_eq_const %sign, dense<[1, -1, 0, 1, -1, -1]> : tensor<6xi32>
  %not = stablehlo.not %x : tensor<6xi32>
  check.expect_eq_const %not, dense<[-18, 16, -1, -2147483648, 2147483647, 5]> : tensor<6xi32>
  %popcnt = stablehlo.popcnt %x : tensor<6xi32>
  check.expect_eq_const %popcnt, dense<[2, 31, 0, 31, 1, 30]> : tensor<6xi32>
  %count_leading_zeros = stablehlo.count_leading_zeros %x : tensor<6xi32>
  check.expect_eq_const %count_leading_zeros, dense<[27, 0, 32, 1, 0, 0]> : tensor<6xi32>
  %add = stablehlo.add %x, %y : tensor<6xi32>
  check.expect_eq_const %add, dense<[22, -12, 3, -2147483647, -2147483641, -12]> : tensor<6xi32>
  %subtract = stablehlo.subtract %x, %y : tensor<6xi32>
  check.expect_eq_const %subtract, dense<[12, -22, -3, 2147483645, 2147483641, 0]> : tensor<6xi32>
  %multiply = stablehlo.multiply %x, %y : tensor<6xi32>
  check.expect_eq_const %multiply, dense<[85, -85, 0, -2, -2147483648, 36]> : tensor<6xi32>
  %divide = stablehlo.divide %x, %y : tensor<6xi32>
  check.expect_eq_const %divide, dense<[3, -3, 0, 1073741823, -306783378, 1]> : tensor<6xi32>
  %remainder = stablehlo.remainder %x, %y : tensor<6xi32>
  check.expect_eq_const %remainder, dense<[2, -2, 0, 1, -2, 0]> : tensor<6xi32>
  %maximum = stablehlo.maximum %x, %y : tensor<6xi32>
  check.expect_eq_const %maximum, dense<[17, 5, 3, 2147483647, 7, -6]> : tensor<6xi32>
  %minimum = stablehlo.minimum %x, %y : tensor<6xi32>
  check.expect_eq_const %minimum, dense<[5, -17, 0, 2, -2147483648, -6]> : tensor<6xi32>
  %and = stablehlo.and %x, %y : tensor<6xi32>
  check.expect_eq_const %and, dense<[1, 5, 0, 2, 0, -6]> : tensor<6xi32>
  %or = stablehlo.or %x, %y : tensor<6xi32>
  check.expect_eq_const %or, dense<[21, -17, 3, 2147483647, -2147483641, -6]> : tensor<6xi32>
  %xor = stablehlo.xor %x, %y : tensor<6xi32>
  check.expect_eq_const %xor, dense<[20, -22, 3, 2147483645, -2147483641, 0]> : tensor<6xi32>
  %shift_left = stablehlo.shift_left %x, %y : tensor<6xi32>
  check.expect_eq_const %shift_left, dense<[544, -544, 0, -4, 0, 0]> : tensor<6xi32>
  %shift_right_arithmetic = stablehlo.shift_right_arithmetic %x, %y : tensor<6xi32>
  check.expect_eq_const %shift_right_arithmetic, dense<[0, -1, 0, 536870911, -16777216, -1]>
      : tensor<6xi32>
  %shift_right_logical = stablehlo.shift_right_logical %x, %y : tensor<6xi32>
  check.expect_eq_const %shift_right_logical, dense<[0, 134217727, 0, 536870911, 16777216, 0]>
      : tensor<6xi32>
  %mulhi = chlo.mulhi %x, %y : tensor<6xi32>, tensor<6xi32> -> tensor<6xi32>
  check.expect_eq_const %mulhi, dense<[0, -1, 0, 0, -4, 0]> : tensor<6xi32>
  %base = stablehlo.constant dense<[3, -2, 0, 1, -1, 7]> : tensor<6xi32>
  %exponent = stablehlo.constant dense<[4, 5, 0, -3, -3, -1]> : tensor<6xi32>
  %power = stablehlo.power %base, %exponent : tensor<6xi32>
  check.expect_eq_const %power, dense<[81, -32, 1, 1, -1, 0]> : tensor<6xi32>
  %eq = stablehlo.compare EQ, %x, %y : (tensor<6xi32>, tensor<6xi32>) -> tensor<6xi1>
  check.expect_eq_const %eq, dense<[false, false, false, false, false, true]> : tensor<6xi1>
  %ne = stablehlo.compare NE, %x, %y : (tensor<6xi32>, tensor<6xi32>) -> tensor<6xi1>
  check.expect_eq_const %ne, dense<[true, true, true, true, true, false]> : tensor<6xi1>
  %ge = stablehlo.compare GE, %x, %y : (tensor<6xi32>, tensor<6xi32>) -> tensor<6xi1>
  check.expect_eq_const %ge, dense<[true, false, false, true, false, true]> : tensor<6xi1>
  %gt = stablehlo.compare GT, %x, %y : (tensor<6xi32>, tensor<6xi32>) -> tensor<6xi1>
  check.expect_eq_const %gt, dense<[true, false, false, true, false, false]> : tensor<6xi1>
  %le = stablehlo.compare LE, %x, %y : (tensor<6xi32>, tensor<6xi32>) -> tensor<6xi1>
  check.expect_eq_const %le, dense<[false, true, true, false, true, true]> : tensor<6xi1>
  %lt = stablehlo.compare LT, %x, %y : (tensor<6xi32>, tensor<6xi32>) -> tensor<6xi1>
  check.expect_eq_const %lt, dense<[false, true, true, false, true, false]> : tensor<6xi1>
  %select = stablehlo.select %lt, %x, %y
      : (tensor<6xi1>, tensor<6xi32>, tensor<6xi32>) -> tensor<6xi32>
  check.expect_eq_const %select, dense<[5, -17, 0, 2, -2147483648, -6]> : tensor<6xi32>
  return
}

// -----

func.func @unsigned_integers() {
  %x = stablehlo.constant dense<[18446744073709551615, 9223372036854775808, 12345678901234, 6]>
      : tensor<4xui64>
  %y = stablehlo.constant dense<[3, 63, 18446744073709551557, 6]> : tensor<4xui64>
  %popcnt = stablehlo.popcnt %x : tensor<4xui64>
  check.expect_eq_const %popcnt, dense<[64, 1, 27, 2]> : tensor<4xui64>
  %count_leading_zeros = stablehlo.count_leading_zeros %x : tensor<4xui64>
  check.expect_eq_const %count_leading_zeros, dense<[0, 0, 20, 61]> : tensor<4xui64>
  %subtract = stablehlo.subtract %x, %y : tensor<4xui64>
  check.expect_eq_const %subtract,
      dense<[18446744073709551612, 9223372036854775745, 12345678901293, 0]> : tensor<4xui64>
  %multiply = stablehlo.multiply %x, %y : tensor<4xui64>
  check.expect_eq_const %multiply,
      dense<[18446744073709551613, 9223372036854775808, 18446015678654378810, 36]> : tensor<4xui64>
  %divide = stablehlo.divide %x, %y : tensor<4xui64>
  check.expect_eq_const %divide, dense<[6148914691236517205, 146402730743726600, 0, 1]>
      : tensor<4xui64>
  %remainder = stablehlo.remainder %x, %y : tensor<4xui64>
  check.expect_eq_const %remainder, dense<[0, 8, 12345678901234, 0]> : tensor<4xui64>
  %maximum = stablehlo.maximum %x, %y : tensor<4xui64>
  check.expect_eq_const %maximum,
      dense<[18446744073709551615, 9223372036854775808, 18446744073709551557, 6]> : tensor<4xui64>
  %shift_right_arithmetic = stablehlo.shift_right_arithmetic %x, %y : tensor<4xui64>
  check.expect_eq_const %shift_right_arithmetic,
      dense<[18446744073709551615, 18446744073709551615, 0, 0]> : tensor<4xui64>
  %shift_right_logical = stablehlo.shift_right_logical %x, %y : tensor<4xui64>
  check.expect_eq_const %shift_right_logical, dense<[2305843009213693951, 1, 0, 0]> : tensor<4xui64>
  %mulhi = chlo.mulhi %x, %y : tensor<4xui64>, tensor<4xui64> -> tensor<4xui64>
  check.expect_eq_const %mulhi, dense<[2, 31, 12345678901233, 0]> : tensor<4xui64>
  %lt = stablehlo.compare LT, %x, %y, UNSIGNED : (tensor<4xui64>, tensor<4xui64>) -> tensor<4xi1>
  check.expect_eq_const %lt, dense<[false, false, true, false]> : tensor<4xi1>
  return
}

// -----

func.func @booleans() {
  %x = stablehlo.constant dense<[false, false, true, true]> : tensor<4xi1>
  %y = stablehlo.constant dense<[false, true, false, true]> : tensor<4xi1>
  %not = stablehlo.not %x : tensor<4xi1>
  check.expect_eq_const %not, dense<[true, true, false, false]> : tensor<4xi1>
  %and = stablehlo.and %x, %y : tensor<4xi1>
  check.expect_eq_const %and, dense<[false, false, false, true]> : tensor<4xi1>
  %or = stablehlo.or %x, %y : tensor<4xi1>
  check.expect_eq_const %or, dense<[false, true, true, true]> : tensor<4xi1>
  %xor = stablehlo.xor %x, %y : tensor<4xi1>
  check.expect_eq_const %xor, dense<[false, true, true, false]> : tensor<4xi1>
  %multiply = stablehlo.multiply %x, %y : tensor<4xi1>
  check.expect_eq_const %multiply, dense<[false, false, false, true]> : tensor<4xi1>
  %maximum = stablehlo.maximum %x, %y : tensor<4xi1>
  check.expect_eq_const %maximum, dense<[false, true, true, true]> : tensor<4xi1>
  %minimum = stablehlo.minimum %x, %y : tensor<4xi1>
  check.expect_eq_const %minimum, dense<[false, false, false, true]> : tensor<4xi1>
  %add = stablehlo.add %x, %y : tensor<4xi1>
  check.expect_eq_const %add, dense<[false, true, true, true]> : tensor<4xi1>
  %lt = stablehlo.compare LT, %x, %y : (tensor<4xi1>, tensor<4xi1>) -> tensor<4xi1>
  check.expect_eq_const %lt, dense<[false, true, false, false]> : tensor<4xi1>
  return
}

// -----

func.func @floats() {
  %x = stablehlo.constant dense<[2.5, -2.5, 3.5, 0.49999997, -0.0, 8.388609e+06, 0x7F800000, -7.25]>
      : tensor<8xf32>
  %y = stablehlo.constant dense<[0.1, -2.5, -3.0, 7.0, 2.0, 16.0, 1.0, 2.0]> : tensor<8xf32>
  %abs = stablehlo.abs %x : tensor<8xf32>
  check.expect_eq_const %abs,
      dense<[2.5, 2.5, 3.5, 0.49999997, 0.0, 8.388609e+06, 0x7F800000, 7.25]> : tensor<8xf32>
  %negate = stablehlo.negate %x : tensor<8xf32>
  check.expect_eq_const %negate,
      dense<[-2.5, 2.5, -3.5, -0.49999997, 0.0, -8.388609e+06, 0xFF800000, 7.25]> : tensor<8xf32>
  %sign = stablehlo.sign %x : tensor<8xf32>
  check.expect_eq_const %sign, dense<[1.0, -1.0, 1.0, 1.0, 0.0, 1.0, 1.0, -1.0]> : tensor<8xf32>
  %ceil = stablehlo.ceil %x : tensor<8xf32>
  check.expect_eq_const %ceil, dense<[3.0, -2.0, 4.0, 1.0, -0.0, 8.388609e+06, 0x7F800000, -7.0]>
      : tensor<8xf32>
  %floor = stablehlo.floor %x : tensor<8xf32>
  check.expect_eq_const %floor, dense<[2.0, -3.0, 3.0, 0.0, -0.0, 8.388609e+06, 0x7F800000, -8.0]>
      : tensor<8xf32>
  %round_nearest_afz = stablehlo.round_nearest_afz %x : tensor<8xf32>
  check.expect_eq_const %round_nearest_afz,
      dense<[3.0, -3.0, 4.0, 0.0, -0.0, 8.388609e+06, 0x7F800000, -7.0]> : tensor<8xf32>
  %round_nearest_even = stablehlo.round_nearest_even %x : tensor<8xf32>
  check.expect_eq_const %round_nearest_even,
      dense<[2.0, -2.0, 4.0, 0.0, -0.0, 8.388609e+06, 0x7F800000, -7.0]> : tensor<8xf32>
  %is_finite = stablehlo.is_finite %x : (tensor<8xf32>) -> tensor<8xi1>
  check.expect_eq_const %is_finite, dense<[true, true, true, true, true, true, false, true]>
      : tensor<8xi1>
  %sqrt = stablehlo.sqrt %abs : tensor<8xf32>
  check.expect_eq_const %sqrt, dense<[1.5811388, 1.5811388, 1.8708287, 0.70710677, 0.0, 2896.3096,
      0x7F800000, 2.6925824]> : tensor<8xf32>
  %add = stablehlo.add %x, %y : tensor<8xf32>
  check.expect_eq_const %add, dense<[2.6, -5.0, 0.5, 7.5, 2.0, 8.388625e+06, 0x7F800000, -5.25]>
      : tensor<8xf32>
  %subtract = stablehlo.subtract %x, %y : tensor<8xf32>
  check.expect_eq_const %subtract,
      dense<[2.4, 0.0, 6.5, -6.5, -2.0, 8.388593e+06, 0x7F800000, -9.25]> : tensor<8xf32>
  %multiply = stablehlo.multiply %x, %y : tensor<8xf32>
  check.expect_eq_const %multiply,
      dense<[0.25, 6.25, -10.5, 3.4999998, -0.0, 1.3421774e+08, 0x7F800000, -14.5]> : tensor<8xf32>
  %maximum = stablehlo.maximum %x, %y : tensor<8xf32>
  check.expect_eq_const %maximum, dense<[2.5, -2.5, 3.5, 7.0, 2.0, 8.388609e+06, 0x7F800000, 2.0]>
      : tensor<8xf32>
  %minimum = stablehlo.minimum %x, %y : tensor<8xf32>
  check.expect_eq_const %minimum, dense<[0.1, -2.5, -3.0, 0.49999997, -0.0, 16.0, 1.0, -7.25]>
      : tensor<8xf32>
  %divide = stablehlo.divide %x, %y : tensor<8xf32>
  check.expect_eq_const %divide, dense<[25.0, 1.0, -1.1666666, 0.07142857, -0.0, 524288.06,
      0x7F800000, -3.625]> : tensor<8xf32>
  %remainder = stablehlo.remainder %y, %ceil : tensor<8xf32>
  check.expect_eq_const %remainder, dense<[0.1, -0.5, -3.0, 0.0, 0x7FC00000, 16.0, 1.0, 2.0]>
      : tensor<8xf32>
  %next_after = chlo.next_after %y, %x : tensor<8xf32>, tensor<8xf32> -> tensor<8xf32>
  check.expect_eq_const %next_after, dense<[0.10000001, -2.5, -2.9999998, 6.9999995, 1.9999999,
      16.000002, 1.0000001, 1.9999999]> : tensor<8xf32>
  %reduced = stablehlo.reduce_precision %x, format = e5m2 : (tensor<8xf32>) -> tensor<8xf32>
  check.expect_eq_const %reduced, dense<[2.5, -2.5, 3.5, 0.5, -0.0, 0x7F800000, 0x7F800000, -7.0]>
      : tensor<8xf32>
  %low = stablehlo.constant dense<-1.0> : tensor<f32>
  %clamp = stablehlo.clamp %low, %x, %y
      : (tensor<f32>, tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
  check.expect_eq_const %clamp, dense<[0.1, -2.5, -3.0, 0.49999997, -0.0, 16.0, 1.0, -1.0]>
      : tensor<8xf32>
  return
}

// -----

func.func @nans_infinities_and_zeros() {
  %x = stablehlo.constant dense<[0x7FC00000, 1.0, -0.0, 0xFF800000, 0x7F800000, 0xFFC00000]>
      : tensor<6xf32>
  %y = stablehlo.constant dense<[0x7FC00000, 0x7FC00000, 0.0, 0xFF800000, 5.0, 0xFF800000]>
      : tensor<6xf32>
  %eq = stablehlo.compare EQ, %x, %y, FLOAT : (tensor<6xf32>, tensor<6xf32>) -> tensor<6xi1>
  check.expect_eq_const %eq, dense<[false, false, true, true, false, false]> : tensor<6xi1>
  %ne = stablehlo.compare NE, %x, %y, FLOAT : (tensor<6xf32>, tensor<6xf32>) -> tensor<6xi1>
  check.expect_eq_const %ne, dense<[true, true, false, false, true, true]> : tensor<6xi1>
  %ge = stablehlo.compare GE, %x, %y, FLOAT : (tensor<6xf32>, tensor<6xf32>) -> tensor<6xi1>
  check.expect_eq_const %ge, dense<[false, false, true, true, true, false]> : tensor<6xi1>
  %gt = stablehlo.compare GT, %x, %y, FLOAT : (tensor<6xf32>, tensor<6xf32>) -> tensor<6xi1>
  check.expect_eq_const %gt, dense<[false, false, false, false, true, false]> : tensor<6xi1>
  %le = stablehlo.compare LE, %x, %y, FLOAT : (tensor<6xf32>, tensor<6xf32>) -> tensor<6xi1>
  check.expect_eq_const %le, dense<[false, false, true, true, false, false]> : tensor<6xi1>
  %lt = stablehlo.compare LT, %x, %y, FLOAT : (tensor<6xf32>, tensor<6xf32>) -> tensor<6xi1>
  check.expect_eq_const %lt, dense<[false, false, false, false, false, false]> : tensor<6xi1>
  %total_lt = stablehlo.compare LT, %x, %y, TOTALORDER
      : (tensor<6xf32>, tensor<6xf32>) -> tensor<6xi1>
  check.expect_eq_const %total_lt, dense<[false, true, true, false, false, true]> : tensor<6xi1>
  %total_eq = stablehlo.compare EQ, %x, %y, TOTALORDER
      : (tensor<6xf32>, tensor<6xf32>) -> tensor<6xi1>
  check.expect_eq_const %total_eq, dense<[true, false, false, true, false, false]> : tensor<6xi1>
  %is_inf = chlo.is_inf %x : tensor<6xf32> -> tensor<6xi1>
  check.expect_eq_const %is_inf, dense<[false, false, false, true, true, false]> : tensor<6xi1>
  %is_neg_inf = chlo.is_neg_inf %x : tensor<6xf32> -> tensor<6xi1>
  check.expect_eq_const %is_neg_inf, dense<[false, false, false, true, false, false]> : tensor<6xi1>
  %is_pos_inf = chlo.is_pos_inf %x : tensor<6xf32> -> tensor<6xi1>
  check.expect_eq_const %is_pos_inf, dense<[false, false, false, false, true, false]> : tensor<6xi1>
  return
}

// -----

func.func @signs_of_zero() {
  %x = stablehlo.constant dense<[-0.0, -0.25, 0.0]> : tensor<3xf32>
  %negate = stablehlo.negate %x : tensor<3xf32>
  %negate_bits = stablehlo.bitcast_convert %negate : (tensor<3xf32>) -> tensor<3xui32>
  check.expect_eq_const %negate_bits, dense<[0, 1048576000, 2147483648]> : tensor<3xui32>
  %sign = stablehlo.sign %x : tensor<3xf32>
  %sign_bits = stablehlo.bitcast_convert %sign : (tensor<3xf32>) -> tensor<3xui32>
  check.expect_eq_const %sign_bits, dense<[2147483648, 3212836864, 0]> : tensor<3xui32>
  %ceil = stablehlo.ceil %x : tensor<3xf32>
  %ceil_bits = stablehlo.bitcast_convert %ceil : (tensor<3xf32>) -> tensor<3xui32>
  check.expect_eq_const %ceil_bits, dense<[2147483648, 2147483648, 0]> : tensor<3xui32>
  %round_nearest_afz = stablehlo.round_nearest_afz %x : tensor<3xf32>
  %round_nearest_afz_bits = stablehlo.bitcast_convert %round_nearest_afz
      : (tensor<3xf32>) -> tensor<3xui32>
  check.expect_eq_const %round_nearest_afz_bits, dense<[2147483648, 2147483648, 0]> : tensor<3xui32>
  %round_nearest_even = stablehlo.round_nearest_even %x : tensor<3xf32>
  %round_nearest_even_bits = stablehlo.bitcast_convert %round_nearest_even
      : (tensor<3xf32>) -> tensor<3xui32>
  check.expect_eq_const %round_nearest_even_bits, dense<[2147483648, 2147483648, 0]>
      : tensor<3xui32>
  return
}

// -----

func.func @complex_numbers() {
  %re = stablehlo.constant dense<[3.0, -8.0, 0.5]> : tensor<3xf32>
  %im = stablehlo.constant dense<[4.0, 6.0, 0.0]> : tensor<3xf32>
  %y = stablehlo.constant dense<[(1.0, -2.0), (-8.0, 6.0), (0.0, 4.0)]> : tensor<3xcomplex<f32>>
  %x = stablehlo.complex %re, %im : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xcomplex<f32>>
  check.expect_eq_const %x, dense<[(3.0, 4.0), (-8.0, 6.0), (0.5, 0.0)]> : tensor<3xcomplex<f32>>
  %real = stablehlo.real %y : (tensor<3xcomplex<f32>>) -> tensor<3xf32>
  check.expect_eq_const %real, dense<[1.0, -8.0, 0.0]> : tensor<3xf32>
  %imag = stablehlo.imag %y : (tensor<3xcomplex<f32>>) -> tensor<3xf32>
  check.expect_eq_const %imag, dense<[-2.0, 6.0, 4.0]> : tensor<3xf32>
  %conj = chlo.conj %y : tensor<3xcomplex<f32>> -> tensor<3xcomplex<f32>>
  check.expect_eq_const %conj, dense<[(1.0, 2.0), (-8.0, -6.0), (0.0, -4.0)]>
      : tensor<3xcomplex<f32>>
  %negate = stablehlo.negate %x : tensor<3xcomplex<f32>>
  check.expect_eq_const %negate, dense<[(-3.0, -4.0), (8.0, -6.0), (-0.5, -0.0)]>
      : tensor<3xcomplex<f32>>
  %add = stablehlo.add %x, %y : tensor<3xcomplex<f32>>
  check.expect_eq_const %add, dense<[(4.0, 2.0), (-16.0, 12.0), (0.5, 4.0)]>
      : tensor<3xcomplex<f32>>
  %subtract = stablehlo.subtract %x, %y : tensor<3xcomplex<f32>>
  check.expect_eq_const %subtract, dense<[(2.0, 6.0), (0.0, 0.0), (0.5, -4.0)]>
      : tensor<3xcomplex<f32>>
  %multiply = stablehlo.multiply %x, %y : tensor<3xcomplex<f32>>
  check.expect_eq_const %multiply, dense<[(11.0, -2.0), (28.0, -96.0), (0.0, 2.0)]>
      : tensor<3xcomplex<f32>>
  %maximum = stablehlo.maximum %x, %y : tensor<3xcomplex<f32>>
  check.expect_eq_const %maximum, dense<[(3.0, 4.0), (-8.0, 6.0), (0.5, 0.0)]>
      : tensor<3xcomplex<f32>>
  %eq = stablehlo.compare EQ, %x, %y
      : (tensor<3xcomplex<f32>>, tensor<3xcomplex<f32>>) -> tensor<3xi1>
  check.expect_eq_const %eq, dense<[false, true, false]> : tensor<3xi1>
  %abs = stablehlo.abs %x : (tensor<3xcomplex<f32>>) -> tensor<3xf32>
  %abs_wanted = stablehlo.constant dense<[5.0, 10.0, 0.5]> : tensor<3xf32>
  check.expect_close %abs, %abs_wanted, max_ulp_difference = 2 : tensor<3xf32>, tensor<3xf32>
  %divide = stablehlo.divide %x, %y : tensor<3xcomplex<f32>>
  check.expect_almost_eq_const %divide, dense<[(-1.0, 2.0), (1.0, 0.0), (0.0, -0.125)]>
      : tensor<3xcomplex<f32>> {tolerance = 1.0e-06 : f64}
  %sign = stablehlo.sign %x : tensor<3xcomplex<f32>>
  check.expect_almost_eq_const %sign, dense<[(0.60000002, 0.80000001), (-0.80000001, 0.60000002),
      (1.0, 0.0)]> : tensor<3xcomplex<f32>> {tolerance = 1.0e-06 : f64}
  return
}

// -----

func.func @bitcasts() {
  %x = stablehlo.constant dense<[1.0000001, -2.75]> : tensor<2xf32>
  %same = stablehlo.bitcast_convert %x : (tensor<2xf32>) -> tensor<2xui32>
  check.expect_eq_const %same, dense<[1065353217, 3224371200]> : tensor<2xui32>
  %bytes = stablehlo.bitcast_convert %x : (tensor<2xf32>) -> tensor<2x4xi8>
  check.expect_eq_const %bytes, dense<[[1, 0, -128, 63], [0, 0, 48, -64]]> : tensor<2x4xi8>
  %joined = stablehlo.bitcast_convert %x : (tensor<2xf32>) -> tensor<i64>
  check.expect_eq_const %joined, dense<-4598175218479923199> : tensor<i64>
  %nibbles = stablehlo.constant dense<[[1, 10], [15, 0]]> : tensor<2x2xui4>
  %packed = stablehlo.bitcast_convert %nibbles : (tensor<2x2xui4>) -> tensor<2xui8>
  check.expect_eq_const %packed, dense<[161, 15]> : tensor<2xui8>
  return
}

// -----

func.func @numpy_broadcasting() {
  %x = stablehlo.constant dense<[[-13], [22]]> : tensor<2x1xi32>
  %y = stablehlo.constant dense<[1, 2, 5]> : tensor<3xi32>
  %add = chlo.broadcast_add %x, %y : (tensor<2x1xi32>, tensor<3xi32>) -> tensor<2x3xi32>
  check.expect_eq_const %add, dense<[[-12, -11, -8], [23, 24, 27]]> : tensor<2x3xi32>
  %subtract = chlo.broadcast_subtract %x, %y : (tensor<2x1xi32>, tensor<3xi32>) -> tensor<2x3xi32>
  check.expect_eq_const %subtract, dense<[[-14, -15, -18], [21, 20, 17]]> : tensor<2x3xi32>
  %multiply = chlo.broadcast_multiply %x, %y : (tensor<2x1xi32>, tensor<3xi32>) -> tensor<2x3xi32>
  check.expect_eq_const %multiply, dense<[[-13, -26, -65], [22, 44, 110]]> : tensor<2x3xi32>
  %divide = chlo.broadcast_divide %x, %y : (tensor<2x1xi32>, tensor<3xi32>) -> tensor<2x3xi32>
  check.expect_eq_const %divide, dense<[[-13, -6, -2], [22, 11, 4]]> : tensor<2x3xi32>
  %remainder = chlo.broadcast_remainder %x, %y : (tensor<2x1xi32>, tensor<3xi32>) -> tensor<2x3xi32>
  check.expect_eq_const %remainder, dense<[[0, -1, -3], [0, 0, 2]]> : tensor<2x3xi32>
  %power = chlo.broadcast_power %x, %y : (tensor<2x1xi32>, tensor<3xi32>) -> tensor<2x3xi32>
  check.expect_eq_const %power, dense<[[-13, 169, -371293], [22, 484, 5153632]]> : tensor<2x3xi32>
  %maximum = chlo.broadcast_maximum %x, %y : (tensor<2x1xi32>, tensor<3xi32>) -> tensor<2x3xi32>
  check.expect_eq_const %maximum, dense<[[1, 2, 5], [22, 22, 22]]> : tensor<2x3xi32>
  %minimum = chlo.broadcast_minimum %x, %y : (tensor<2x1xi32>, tensor<3xi32>) -> tensor<2x3xi32>
  check.expect_eq_const %minimum, dense<[[-13, -13, -13], [1, 2, 5]]> : tensor<2x3xi32>
  %xor = chlo.broadcast_xor %x, %y : (tensor<2x1xi32>, tensor<3xi32>) -> tensor<2x3xi32>
  check.expect_eq_const %xor, dense<[[-14, -15, -10], [23, 20, 19]]> : tensor<2x3xi32>
  %shift_left = chlo.broadcast_shift_left %x, %y
      : (tensor<2x1xi32>, tensor<3xi32>) -> tensor<2x3xi32>
  check.expect_eq_const %shift_left, dense<[[-26, -52, -416], [44, 88, 704]]> : tensor<2x3xi32>
  %shift_right_arithmetic = chlo.broadcast_shift_right_arithmetic %x, %y
      : (tensor<2x1xi32>, tensor<3xi32>) -> tensor<2x3xi32>
  check.expect_eq_const %shift_right_arithmetic, dense<[[-7, -4, -1], [11, 5, 0]]> : tensor<2x3xi32>
  %shift_right_logical = chlo.broadcast_shift_right_logical %x, %y
      : (tensor<2x1xi32>, tensor<3xi32>) -> tensor<2x3xi32>
  check.expect_eq_const %shift_right_logical,
      dense<[[2147483641, 1073741820, 134217727], [11, 5, 0]]> : tensor<2x3xi32>
  %and = chlo.broadcast_and %x, %y : (tensor<2x1xi32>, tensor<3xi32>) -> tensor<2x3xi32>
  check.expect_eq_const %and, dense<[[1, 2, 1], [0, 2, 4]]> : tensor<2x3xi32>
  %or = chlo.broadcast_or %x, %y : (tensor<2x1xi32>, tensor<3xi32>) -> tensor<2x3xi32>
  check.expect_eq_const %or, dense<[[-13, -13, -9], [23, 22, 23]]> : tensor<2x3xi32>
  %gt = chlo.broadcast_compare %x, %y {comparison_direction = #chlo<comparison_direction GT>}
      : (tensor<2x1xi32>, tensor<3xi32>) -> tensor<2x3xi1>
  check.expect_eq_const %gt, dense<[[false, false, false], [true, true, true]]> : tensor<2x3xi1>
  %select = chlo.broadcast_select %gt, %y, %x
      : (tensor<2x3xi1>, tensor<3xi32>, tensor<2x1xi32>) -> tensor<2x3xi32>
  check.expect_eq_const %select, dense<[[-13, -13, -13], [1, 2, 5]]> : tensor<2x3xi32>
  %rows = stablehlo.constant dense<[100, 200]> : tensor<2xi32>
  %by_rows = chlo.broadcast_add %add, %rows {broadcast_dimensions = array<i64: 0>}
      : (tensor<2x3xi32>, tensor<2xi32>) -> tensor<2x3xi32>
  check.expect_eq_const %by_rows, dense<[[88, 89, 92], [223, 224, 227]]> : tensor<2x3xi32>
  %sevens = "chlo.constant_like"(%add) {value = 7 : i32} : (tensor<2x3xi32>) -> tensor<2x3xi32>
  check.expect_eq_const %sevens, dense<7> : tensor<2x3xi32>
  return
}

// -----

func.func @numpy_broadcasting_of_floats() {
  %x = stablehlo.constant dense<[[2.0], [3.0]]> : tensor<2x1xf32>
  %y = stablehlo.constant dense<[1.5, 2.0, 4.0]> : tensor<3xf32>
  %complex = chlo.broadcast_complex %x, %y
      : (tensor<2x1xf32>, tensor<3xf32>) -> tensor<2x3xcomplex<f32>>
  check.expect_eq_const %complex, dense<[[(2.0, 1.5), (2.0, 2.0), (2.0, 4.0)],
      [(3.0, 1.5), (3.0, 2.0), (3.0, 4.0)]]> : tensor<2x3xcomplex<f32>>
  %next_after = chlo.broadcast_next_after %x, %y
      : (tensor<2x1xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  check.expect_eq_const %next_after,
      dense<[[1.9999999, 2.0, 2.0000002], [2.9999998, 2.9999998, 3.0000002]]> : tensor<2x3xf32>
  %atan2 = chlo.broadcast_atan2 %x, %y : (tensor<2x1xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  check.expect_almost_eq_const %atan2, dense<[[0.92729521, 0.78539819, 0.4636476],
      [1.10714877, 0.98279375, 0.6435011]]> : tensor<2x3xf32> {tolerance = 1.0e-06 : f64}
  %zeta = chlo.broadcast_zeta %x, %y : (tensor<2x1xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  check.expect_almost_eq_const %zeta, dense<[[0.9348022, 0.6449341, 0.283823],
      [0.4143983, 0.2020569, 0.0400199]]> : tensor<2x3xf32> {tolerance = 1.0e-05 : f64}
  %polygamma = chlo.broadcast_polygamma %x, %y : (tensor<2x1xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  check.expect_almost_eq_const %polygamma, dense<[[-0.8287966, -0.4041138, -0.0800397],
      [1.409091, 0.4939394, 0.0448653]]> : tensor<2x3xf32> {tolerance = 1.0e-05 : f64}
  return
}
