func.func @main(%x: tensor<Nx64xf32>, %w: tensor<64x64xf32>) -> tensor<Nx64xf32> {
  %1 = stablehlo.dot %x, %w : (tensor<Nx64xf32>, tensor<64x64xf32>) -> tensor<Nx64xf32>
  %2 = stablehlo.dot %1, %w : (tensor<Nx64xf32>, tensor<64x64xf32>) -> tensor<Nx64xf32>
  %3 = stablehlo.dot %2, %w : (tensor<Nx64xf32>, tensor<64x64xf32>) -> tensor<Nx64xf32>
  %4 = stablehlo.dot %3, %w : (tensor<Nx64xf32>, tensor<64x64xf32>) -> tensor<Nx64xf32>
  %5 = stablehlo.dot %4, %w : (tensor<Nx64xf32>, tensor<64x64xf32>) -> tensor<Nx64xf32>
  return %5 : tensor<Nx64xf32>
}
