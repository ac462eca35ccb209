// Written by benchmarks/export.py.
// tolerance: 0 2e-05
// input: normal 0 1
// input: normal 0 1
// input: normal 0 1
module @jit__lambda attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<16x1x32x1x48xf32>, %arg1: tensor<1x12x32x10x1xf32>, %arg2: tensor<16x12x1x10x48xf32>) -> (tensor<16x12x32x10x48xf32> {jax.result_info = "result"}) {
    %0 = stablehlo.broadcast_in_dim %arg0, dims = [0, 1, 2, 3, 4] : (tensor<16x1x32x1x48xf32>) -> tensor<16x12x32x10x48xf32>
    %1 = stablehlo.broadcast_in_dim %arg1, dims = [0, 1, 2, 3, 4] : (tensor<1x12x32x10x1xf32>) -> tensor<16x12x32x10x48xf32>
    %2 = stablehlo.compare GT, %0, %1, FLOAT : (tensor<16x12x32x10x48xf32>, tensor<16x12x32x10x48xf32>) -> tensor<16x12x32x10x48xi1>
    %3 = stablehlo.broadcast_in_dim %arg0, dims = [0, 1, 2, 3, 4] : (tensor<16x1x32x1x48xf32>) -> tensor<16x12x32x10x48xf32>
    %4 = stablehlo.broadcast_in_dim %arg2, dims = [0, 1, 2, 3, 4] : (tensor<16x12x1x10x48xf32>) -> tensor<16x12x32x10x48xf32>
    %5 = stablehlo.multiply %3, %4 : tensor<16x12x32x10x48xf32>
    %6 = stablehlo.broadcast_in_dim %arg1, dims = [0, 1, 2, 3, 4] : (tensor<1x12x32x10x1xf32>) -> tensor<16x12x32x10x48xf32>
    %7 = stablehlo.broadcast_in_dim %arg2, dims = [0, 1, 2, 3, 4] : (tensor<16x12x1x10x48xf32>) -> tensor<16x12x32x10x48xf32>
    %8 = stablehlo.add %6, %7 : tensor<16x12x32x10x48xf32>
    %9 = call @_where(%2, %5, %8) : (tensor<16x12x32x10x48xi1>, tensor<16x12x32x10x48xf32>, tensor<16x12x32x10x48xf32>) -> tensor<16x12x32x10x48xf32>
    return %9 : tensor<16x12x32x10x48xf32>
  }
  func.func private @_where(%arg0: tensor<16x12x32x10x48xi1>, %arg1: tensor<16x12x32x10x48xf32>, %arg2: tensor<16x12x32x10x48xf32>) -> tensor<16x12x32x10x48xf32> {
    %0 = stablehlo.select %arg0, %arg1, %arg2 : tensor<16x12x32x10x48xi1>, tensor<16x12x32x10x48xf32>
    return %0 : tensor<16x12x32x10x48xf32>
  }
}
