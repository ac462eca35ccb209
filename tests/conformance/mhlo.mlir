// The mhlo spelling of the same ops.

func.func @mhlo() {
  %x = mhlo.constant dense<[[1.0, -2.0, 3.0], [4.0, 5.0, -6.0]]> : tensor<2x3xf32>
  %zero = mhlo.constant dense<0.0> : tensor<f32>
  %zeros = "mhlo.broadcast_in_dim"(%zero) {broadcast_dimensions = dense<> : tensor<0xi64>}
      : (tensor<f32>) -> tensor<2x3xf32>
  %positive = mhlo.compare GT, %x, %zeros : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xi1>
  %kept = mhlo.select %positive, %x, %zeros : tensor<2x3xi1>, tensor<2x3xf32>
  %flipped = "mhlo.transpose"(%x) {permutation = dense<[1, 0]> : tensor<2xi64>}
      : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %product = "mhlo.dot_general"(%kept, %flipped)
      {dot_dimension_numbers = #mhlo.dot<lhs_contracting_dimensions = [1],
      rhs_contracting_dimensions = [0]>} : (tensor<2x3xf32>, tensor<3x2xf32>) -> tensor<2x2xf32>
  check.expect_eq_const %product, dense<[[10.0, -14.0], [-6.0, 41.0]]> : tensor<2x2xf32>
  %sums = "mhlo.reduce"(%x, %zero) ({
  ^bb0(%p: tensor<f32>, %q: tensor<f32>):
    %pq = mhlo.add %p, %q : tensor<f32>
    mhlo.return %pq : tensor<f32>
  }) {dimensions = dense<1> : tensor<1xi64>} : (tensor<2x3xf32>, tensor<f32>) -> tensor<2xf32>
  check.expect_eq_const %sums, dense<[2.0, 3.0]> : tensor<2xf32>
  return
}
