// Written by benchmarks/export.py.
// tolerance: 0 2e-05
// input: uniform 0 1
module @jit_count attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<4194304xf32>) -> (tensor<256xi32> {jax.result_info = "result"}) {
    %c = stablehlo.constant dense<0> : tensor<i32>
    %0 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<256xi32>
    %cst = stablehlo.constant dense<2.560000e+02> : tensor<f32>
    %1 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<4194304xf32>
    %2 = stablehlo.multiply %arg0, %1 : tensor<4194304xf32>
    %3 = stablehlo.convert %2 : (tensor<4194304xf32>) -> tensor<4194304xi32>
    %c_0 = stablehlo.constant dense<0> : tensor<i32>
    %4 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<i32>) -> tensor<4194304xi32>
    %5 = stablehlo.compare LT, %3, %4, SIGNED : (tensor<4194304xi32>, tensor<4194304xi32>) -> tensor<4194304xi1>
    %c_1 = stablehlo.constant dense<256> : tensor<i32>
    %6 = stablehlo.broadcast_in_dim %c_1, dims = [] : (tensor<i32>) -> tensor<4194304xi32>
    %7 = stablehlo.add %3, %6 : tensor<4194304xi32>
    %8 = stablehlo.select %5, %7, %3 : tensor<4194304xi1>, tensor<4194304xi32>
    %9 = stablehlo.broadcast_in_dim %8, dims = [0] : (tensor<4194304xi32>) -> tensor<4194304x1xi32>
    %c_2 = stablehlo.constant dense<1> : tensor<i32>
    %10 = stablehlo.broadcast_in_dim %c_2, dims = [] : (tensor<i32>) -> tensor<4194304xi32>
    %11 = "stablehlo.scatter"(%0, %9, %10) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>, unique_indices = false}> ({
    ^bb0(%arg1: tensor<i32>, %arg2: tensor<i32>):
      %12 = stablehlo.add %arg1, %arg2 : tensor<i32>
      stablehlo.return %12 : tensor<i32>
    }) : (tensor<256xi32>, tensor<4194304x1xi32>, tensor<4194304xi32>) -> tensor<256xi32>
    return %11 : tensor<256xi32>
  }
}
