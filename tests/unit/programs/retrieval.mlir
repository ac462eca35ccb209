func.func @main(%table: tensor<1000x64xf32>, %history: tensor<Nx5xi32>, %items: tensor<300x64xf32>) -> (tensor<Nx4xf32>, tensor<Nx4xi32>) {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %rows = "stablehlo.gather"(%table, %history) <{dimension_numbers = #stablehlo.gather<offset_dims = [2], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 2>, slice_sizes = array<i64: 1, 64>}> : (tensor<1000x64xf32>, tensor<Nx5xi32>) -> tensor<Nx5x64xf32>
  %user = stablehlo.reduce(%rows init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<Nx5x64xf32>, tensor<f32>) -> tensor<Nx64xf32>
  %scores = stablehlo.dot_general %user, %items, contracting_dims = [1] x [1] : (tensor<Nx64xf32>, tensor<300x64xf32>) -> tensor<Nx300xf32>
  %squashed = stablehlo.tanh %scores : tensor<Nx300xf32>
  %values, %indices = chlo.top_k(%squashed, k = 4) : tensor<Nx300xf32> -> (tensor<Nx4xf32>, tensor<Nx4xi32>)
  return %values, %indices : tensor<Nx4xf32>, tensor<Nx4xi32>
}
