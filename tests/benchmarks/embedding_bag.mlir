// Written by benchmarks/export.py.
// tolerance: 0 2e-05
// input: normal 0 1
// input: integers 0 200000
module @jit__lambda attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<200000x64xf32>, %arg1: tensor<4096x32xi32>) -> (tensor<4096x64xf32> {jax.result_info = "result"}) {
    %c = stablehlo.constant dense<0> : tensor<i32>
    %0 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<4096x32xi32>
    %1 = stablehlo.compare LT, %arg1, %0, SIGNED : (tensor<4096x32xi32>, tensor<4096x32xi32>) -> tensor<4096x32xi1>
    %c_0 = stablehlo.constant dense<200000> : tensor<i32>
    %2 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<i32>) -> tensor<4096x32xi32>
    %3 = stablehlo.add %arg1, %2 : tensor<4096x32xi32>
    %4 = stablehlo.select %1, %3, %arg1 : tensor<4096x32xi1>, tensor<4096x32xi32>
    %5 = stablehlo.broadcast_in_dim %4, dims = [0, 1] : (tensor<4096x32xi32>) -> tensor<4096x32x1xi32>
    %6 = "stablehlo.gather"(%arg0, %5) <{dimension_numbers = #stablehlo.gather<offset_dims = [2], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 2>, indices_are_sorted = false, slice_sizes = array<i64: 1, 64>}> : (tensor<200000x64xf32>, tensor<4096x32x1xi32>) -> tensor<4096x32x64xf32>
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %7 = stablehlo.reduce(%6 init: %cst) applies stablehlo.add across dimensions = [1] : (tensor<4096x32x64xf32>, tensor<f32>) -> tensor<4096x64xf32>
    return %7 : tensor<4096x64xf32>
  }
}
