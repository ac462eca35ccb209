func.func @main(%start: tensor<50x32xf32>, %ids: tensor<Nxi32>, %x: tensor<Nx32xf32>) -> tensor<50x32xf32> {
  %base = stablehlo.negate %start : tensor<50x32xf32>
  %squares = stablehlo.multiply %x, %x : tensor<Nx32xf32>
  %sums = "stablehlo.scatter"(%base, %ids, %squares) <{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %sum = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %sum : tensor<f32>
  }) : (tensor<50x32xf32>, tensor<Nxi32>, tensor<Nx32xf32>) -> tensor<50x32xf32>
  return %sums : tensor<50x32xf32>
}
