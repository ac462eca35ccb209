func.func @main(%x: tensor<Nx70xf32>, %y: tensor<Nx70xf32>) -> (tensor<Nx70xf32>, tensor<Nx70xf32>) {
  %mean = stablehlo.add %x, %y : tensor<Nx70xf32>
  %step = stablehlo.divide %x, %mean : tensor<Nx70xf32>
  return %step, %mean : tensor<Nx70xf32>, tensor<Nx70xf32>
}
