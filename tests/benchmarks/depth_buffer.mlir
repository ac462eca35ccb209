// Written by benchmarks/export.py.
// tolerance: 0 0
// input: integers 0 512
// input: integers 0 512
// input: uniform 0 1
module @jit_nearest attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<1048576xi32>, %arg1: tensor<1048576xi32>, %arg2: tensor<1048576xf32>) -> (tensor<512x512xf32> {jax.result_info = "result"}) {
    %cst = stablehlo.constant dense<9.000000e+00> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<512x512xf32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %1 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<1048576xi32>
    %2 = stablehlo.compare LT, %arg0, %1, SIGNED : (tensor<1048576xi32>, tensor<1048576xi32>) -> tensor<1048576xi1>
    %c_0 = stablehlo.constant dense<512> : tensor<i32>
    %3 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<i32>) -> tensor<1048576xi32>
    %4 = stablehlo.add %arg0, %3 : tensor<1048576xi32>
    %5 = stablehlo.select %2, %4, %arg0 : tensor<1048576xi1>, tensor<1048576xi32>
    %c_1 = stablehlo.constant dense<0> : tensor<i32>
    %6 = stablehlo.broadcast_in_dim %c_1, dims = [] : (tensor<i32>) -> tensor<1048576xi32>
    %7 = stablehlo.compare LT, %arg1, %6, SIGNED : (tensor<1048576xi32>, tensor<1048576xi32>) -> tensor<1048576xi1>
    %c_2 = stablehlo.constant dense<512> : tensor<i32>
    %8 = stablehlo.broadcast_in_dim %c_2, dims = [] : (tensor<i32>) -> tensor<1048576xi32>
    %9 = stablehlo.add %arg1, %8 : tensor<1048576xi32>
    %10 = stablehlo.select %7, %9, %arg1 : tensor<1048576xi1>, tensor<1048576xi32>
    %11 = stablehlo.broadcast_in_dim %5, dims = [0] : (tensor<1048576xi32>) -> tensor<1048576x1xi32>
    %12 = stablehlo.broadcast_in_dim %10, dims = [0] : (tensor<1048576xi32>) -> tensor<1048576x1xi32>
    %13 = stablehlo.concatenate %11, %12, dim = 1 : (tensor<1048576x1xi32>, tensor<1048576x1xi32>) -> tensor<1048576x2xi32>
    %14 = stablehlo.convert %0 : tensor<512x512xf32>
    %15 = "stablehlo.scatter"(%14, %13, %arg2) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0, 1], scatter_dims_to_operand_dims = [0, 1], index_vector_dim = 1>, unique_indices = false}> ({
    ^bb0(%arg3: tensor<f32>, %arg4: tensor<f32>):
      %17 = stablehlo.minimum %arg3, %arg4 : tensor<f32>
      stablehlo.return %17 : tensor<f32>
    }) : (tensor<512x512xf32>, tensor<1048576x2xi32>, tensor<1048576xf32>) -> tensor<512x512xf32>
    %16 = stablehlo.convert %15 : tensor<512x512xf32>
    return %16 : tensor<512x512xf32>
  }
}
