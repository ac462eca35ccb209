func.func @main(%x: tensor<Nx96xf32>) -> tensor<Nx96xf32> {
  %low = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %max = stablehlo.reduce(%x init: %low) applies stablehlo.maximum across dimensions = [1] : (tensor<Nx96xf32>, tensor<f32>) -> tensor<Nxf32>
  %shifted = chlo.broadcast_subtract %x, %max {broadcast_dimensions = array<i64: 0>} : (tensor<Nx96xf32>, tensor<Nxf32>) -> tensor<Nx96xf32>
  %exp = stablehlo.exponential %shifted : tensor<Nx96xf32>
  %sum = stablehlo.reduce(%exp init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<Nx96xf32>, tensor<f32>) -> tensor<Nxf32>
  %y = chlo.broadcast_divide %exp, %sum {broadcast_dimensions = array<i64: 0>} : (tensor<Nx96xf32>, tensor<Nxf32>) -> tensor<Nx96xf32>
  return %y : tensor<Nx96xf32>
}
