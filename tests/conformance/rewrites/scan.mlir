// cumsum and its kin, as JAX writes them.

func.func @running_windows() {
  %x = stablehlo.constant dense<[[-4.0, -6.0, 5.0, 6.0, 4.0], [2.0, 3.0, 1.0, -1.0, 0.0],
      [-2.0, -1.0, -3.0, -5.0, -4.0]]> : tensor<3x5xf32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %lowest = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %cumsum = "stablehlo.reduce_window"(%x, %zero) ({
  ^bb0(%p: tensor<f32>, %q: tensor<f32>):
    %pq = stablehlo.add %p, %q : tensor<f32>
    stablehlo.return %pq : tensor<f32>
  }) {window_dimensions = array<i64: 1, 5>, padding = dense<[[0, 0], [4, 0]]> : tensor<2x2xi64>}
      : (tensor<3x5xf32>, tensor<f32>) -> tensor<3x5xf32>
  check.expect_eq_const %cumsum, dense<[[-4.0, -10.0, -5.0, 1.0, 5.0], [2.0, 5.0, 6.0, 5.0, 5.0],
      [-2.0, -3.0, -6.0, -11.0, -15.0]]> : tensor<3x5xf32>
  %cummax_upwards = "stablehlo.reduce_window"(%x, %lowest) ({
  ^bb0(%p: tensor<f32>, %q: tensor<f32>):
    %pq = stablehlo.maximum %p, %q : tensor<f32>
    stablehlo.return %pq : tensor<f32>
  }) {window_dimensions = array<i64: 3, 1>, padding = dense<[[0, 2], [0, 0]]> : tensor<2x2xi64>}
      : (tensor<3x5xf32>, tensor<f32>) -> tensor<3x5xf32>
  check.expect_eq_const %cummax_upwards, dense<[[2.0, 3.0, 5.0, 6.0, 4.0],
      [2.0, 3.0, 1.0, -1.0, 0.0], [-2.0, -1.0, -3.0, -5.0, -4.0]]> : tensor<3x5xf32>
  // One element short, and so a moving sum.
  %moving = "stablehlo.reduce_window"(%x, %zero) ({
  ^bb0(%p: tensor<f32>, %q: tensor<f32>):
    %pq = stablehlo.add %p, %q : tensor<f32>
    stablehlo.return %pq : tensor<f32>
  }) {window_dimensions = array<i64: 1, 4>, padding = dense<[[0, 0], [3, 0]]> : tensor<2x2xi64>}
      : (tensor<3x5xf32>, tensor<f32>) -> tensor<3x5xf32>
  check.expect_eq_const %moving, dense<[[-4.0, -10.0, -5.0, 1.0, 9.0], [2.0, 5.0, 6.0, 5.0, 3.0],
      [-2.0, -3.0, -6.0, -11.0, -13.0]]> : tensor<3x5xf32>
  return
}

// -----

func.func @cumlogsumexp() {
  %x = stablehlo.constant dense<[0xFF800000, 1.0, 3.0, -2.0, 100.0]> : tensor<5xf32>
  %lowest = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %r = "stablehlo.reduce_window"(%x, %lowest) ({
  ^bb0(%p: tensor<f32>, %q: tensor<f32>):
    %larger = stablehlo.maximum %p, %q : tensor<f32>
    %gap = stablehlo.subtract %p, %q : tensor<f32>
    %undefined = stablehlo.compare NE, %gap, %gap, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %sum = stablehlo.add %p, %q : tensor<f32>
    %0 = stablehlo.abs %gap : tensor<f32>
    %1 = stablehlo.negate %0 : tensor<f32>
    %2 = stablehlo.exponential %1 : tensor<f32>
    %3 = stablehlo.log_plus_one %2 : tensor<f32>
    %4 = stablehlo.add %larger, %3 : tensor<f32>
    %5 = stablehlo.select %undefined, %sum, %4
        : (tensor<i1>, tensor<f32>, tensor<f32>) -> tensor<f32>
    stablehlo.return %5 : tensor<f32>
  }) {window_dimensions = array<i64: 5>, padding = dense<[[4, 0]]> : tensor<1x2xi64>}
      : (tensor<5xf32>, tensor<f32>) -> tensor<5xf32>
  %r_wanted = stablehlo.constant dense<[0xFF800000, 1.0, 3.126928, 3.1328452, 100.0]>
      : tensor<5xf32>
  check.expect_close %r, %r_wanted, max_ulp_difference = 4 : tensor<5xf32>, tensor<5xf32>
  return
}
