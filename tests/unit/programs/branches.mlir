func.func @main(%x: tensor<Nx64xf32>, %w: tensor<64x64xf32>) -> (tensor<Nx64xf32>, tensor<Nx64xf32>) {
  %near = stablehlo.dot %x, %w : (tensor<Nx64xf32>, tensor<64x64xf32>) -> tensor<Nx64xf32>
  %y = stablehlo.negate %x : tensor<Nx64xf32>
  %far = stablehlo.dot %y, %w : (tensor<Nx64xf32>, tensor<64x64xf32>) -> tensor<Nx64xf32>
  %further = stablehlo.dot %far, %w : (tensor<Nx64xf32>, tensor<64x64xf32>) -> tensor<Nx64xf32>
  %joined = stablehlo.add %near, %far : tensor<Nx64xf32>
  return %joined, %further : tensor<Nx64xf32>, tensor<Nx64xf32>
}
