// Sorts of which only one end is used, as JAX writes them, against the whole sort.

func.func @ends_of_a_float_sort() {
  %x = stablehlo.constant dense<[-4.0, -6.0, 5.0, 6.0, 4.0, 0x7FC00000, 3.0, 1.0, -1.0, 0.0, -2.0,
      -1.0, -3.0, -5.0, -4.0, -6.0, 5.0, 0x7FC00000, 4.0, 2.0, 3.0, 1.0, 2.0, 0.0, -2.0, -1.0, -3.0,
      -5.0, -4.0, 0x7FC00000, 5.0, 6.0, 4.0, 5.0, 3.0, 1.0, 2.0]> : tensor<37xf32>
  // sort(x)[:3]
  %sorted = "stablehlo.sort"(%x) ({
  ^bb0(%p: tensor<f32>, %q: tensor<f32>):
    %before = call @in_order(%p, %q) : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %before : tensor<i1>
  }) {dimension = 0 : i64, is_stable = true} : (tensor<37xf32>) -> tensor<37xf32>
  %head = stablehlo.slice %sorted [0:3] : (tensor<37xf32>) -> tensor<3xf32>
  check.expect_eq_const %head, dense<[-6.0, -6.0, -5.0]> : tensor<3xf32>
  // argsort(x)[-5:]
  %index = stablehlo.iota dim = 0 : tensor<37xi32>
  %keys, %order = "stablehlo.sort"(%x, %index) ({
  ^bb0(%p: tensor<f32>, %q: tensor<f32>, %i: tensor<i32>, %j: tensor<i32>):
    %before = call @in_order(%p, %q) : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %before : tensor<i1>
  }) {dimension = 0 : i64, is_stable = true}
      : (tensor<37xf32>, tensor<37xi32>) -> (tensor<37xf32>, tensor<37xi32>)
  %tail = stablehlo.slice %order [32:37] : (tensor<37xi32>) -> tensor<5xi32>
  check.expect_eq_const %tail, dense<[3, 31, 5, 17, 29]> : tensor<5xi32>
  // argsort(-x)[:4], in which the NaNs are still last
  %negated = stablehlo.negate %x : tensor<37xf32>
  %negated_keys, %descending = "stablehlo.sort"(%negated, %index) ({
  ^bb0(%p: tensor<f32>, %q: tensor<f32>, %i: tensor<i32>, %j: tensor<i32>):
    %before = call @in_order(%p, %q) : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %before : tensor<i1>
  }) {dimension = 0 : i64, is_stable = true}
      : (tensor<37xf32>, tensor<37xi32>) -> (tensor<37xf32>, tensor<37xi32>)
  %best = stablehlo.slice %descending [0:4] : (tensor<37xi32>) -> tensor<4xi32>
  check.expect_eq_const %best, dense<[3, 31, 2, 16]> : tensor<4xi32>
  // argsort(x, descending=True)[:5]
  %x_back = stablehlo.reverse %x, dims = [0] : tensor<37xf32>
  %index_back = stablehlo.reverse %index, dims = [0] : tensor<37xi32>
  %keys_back, %order_back = "stablehlo.sort"(%x_back, %index_back) ({
  ^bb0(%p: tensor<f32>, %q: tensor<f32>, %i: tensor<i32>, %j: tensor<i32>):
    %before = call @in_order(%p, %q) : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %before : tensor<i1>
  }) {dimension = 0 : i64, is_stable = true}
      : (tensor<37xf32>, tensor<37xi32>) -> (tensor<37xf32>, tensor<37xi32>)
  %from_top = stablehlo.reverse %order_back, dims = [0] : tensor<37xi32>
  %top = stablehlo.slice %from_top [0:5] : (tensor<37xi32>) -> tensor<5xi32>
  check.expect_eq_const %top, dense<[5, 17, 29, 3, 31]> : tensor<5xi32>
  return
}

// The comparator of jnp.sort: total order, once the zeros and the NaNs have each been made one.
func.func private @in_order(%p: tensor<f32>, %q: tensor<f32>) -> tensor<i1> {
  %0 = call @canonical(%p) : (tensor<f32>) -> tensor<f32>
  %1 = call @canonical(%q) : (tensor<f32>) -> tensor<f32>
  %2 = stablehlo.compare LT, %0, %1, TOTALORDER : (tensor<f32>, tensor<f32>) -> tensor<i1>
  return %2 : tensor<i1>
}

func.func private @canonical(%x: tensor<f32>) -> tensor<f32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %nan = stablehlo.constant dense<0x7FC00000> : tensor<f32>
  %is_zero = stablehlo.compare EQ, %x, %zero, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
  %is_nan = stablehlo.compare NE, %x, %x, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
  %0 = stablehlo.select %is_zero, %zero, %x : (tensor<i1>, tensor<f32>, tensor<f32>) -> tensor<f32>
  %1 = stablehlo.select %is_nan, %nan, %0 : (tensor<i1>, tensor<f32>, tensor<f32>) -> tensor<f32>
  return %1 : tensor<f32>
}

// -----

// sort_key_val(keys, values, dimension=0), and the first two rows of each.
func.func @keys_and_values_by_column() {
  %keys = stablehlo.constant dense<[[-4, -6], [5, 6], [4, 2], [3, 1], [-1, 0], [-2, -1], [-3, -5],
      [-4, -6], [5, 6], [4, 2], [3, 1], [2, 0], [-2, -1], [-3, -5], [-4, -6], [5, 6], [4, 5],
      [3, 1], [2, 0], [-2, -1]]> : tensor<20x2xi8>
  %values = stablehlo.constant dense<[[1.0, 2.0], [3.0, 4.0], [5.0, 6.0], [7.0, 8.0], [9.0, 10.0],
      [11.0, 12.0], [13.0, 14.0], [15.0, 16.0], [17.0, 18.0], [19.0, 20.0], [21.0, 22.0],
      [23.0, 24.0], [25.0, 26.0], [27.0, 28.0], [29.0, 30.0], [31.0, 32.0], [33.0, 34.0],
      [35.0, 36.0], [37.0, 38.0], [39.0, 40.0]]> : tensor<20x2xf32>
  %sorted_keys, %sorted_values = "stablehlo.sort"(%keys, %values) ({
  ^bb0(%p: tensor<i8>, %q: tensor<i8>, %a: tensor<f32>, %b: tensor<f32>):
    %before = stablehlo.compare LT, %p, %q, SIGNED : (tensor<i8>, tensor<i8>) -> tensor<i1>
    stablehlo.return %before : tensor<i1>
  }) {dimension = 0 : i64, is_stable = true}
      : (tensor<20x2xi8>, tensor<20x2xf32>) -> (tensor<20x2xi8>, tensor<20x2xf32>)
  %least_keys = stablehlo.slice %sorted_keys [0:2, 0:2] : (tensor<20x2xi8>) -> tensor<2x2xi8>
  check.expect_eq_const %least_keys, dense<[[-4, -6], [-4, -6]]> : tensor<2x2xi8>
  %their_values = stablehlo.slice %sorted_values [0:2, 0:2] : (tensor<20x2xf32>) -> tensor<2x2xf32>
  check.expect_eq_const %their_values, dense<[[1.0, 2.0], [15.0, 16.0]]> : tensor<2x2xf32>
  return
}
