func.func @main(%x: tensor<Nx40xf32>) -> tensor<40xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %sum = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<Nx40xf32>, tensor<f32>) -> tensor<40xf32>
  %rows = stablehlo.get_dimension_size %x, dim = 0 : (tensor<Nx40xf32>) -> tensor<i32>
  %count = stablehlo.convert %rows : (tensor<i32>) -> tensor<f32>
  %mean = chlo.broadcast_divide %sum, %count : (tensor<40xf32>, tensor<f32>) -> tensor<40xf32>
  return %mean : tensor<40xf32>
}
