// Written by benchmarks/export.py.
// tolerance: 0 0
// input: eighths -8 9
// input: eighths -8 9
// input: integers 0 10
module @jit_vote attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<64x32xf32>, %arg1: tensor<20000x32xf32>, %arg2: tensor<20000xi32>) -> (tensor<64x10xf32> {jax.result_info = "result"}) {
    %0 = stablehlo.multiply %arg1, %arg1 : tensor<20000x32xf32>
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %1 = stablehlo.reduce(%0 init: %cst) applies stablehlo.add across dimensions = [1] : (tensor<20000x32xf32>, tensor<f32>) -> tensor<20000xf32>
    %cst_0 = stablehlo.constant dense<2.000000e+00> : tensor<f32>
    %2 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<64x32xf32>
    %3 = stablehlo.multiply %2, %arg0 : tensor<64x32xf32>
    %4 = stablehlo.transpose %arg1, dims = [1, 0] : (tensor<20000x32xf32>) -> tensor<32x20000xf32>
    %5 = stablehlo.dot_general %3, %4, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<64x32xf32>, tensor<32x20000xf32>) -> tensor<64x20000xf32>
    %6 = stablehlo.broadcast_in_dim %1, dims = [1] : (tensor<20000xf32>) -> tensor<1x20000xf32>
    %7 = stablehlo.broadcast_in_dim %6, dims = [0, 1] : (tensor<1x20000xf32>) -> tensor<64x20000xf32>
    %8 = stablehlo.subtract %7, %5 : tensor<64x20000xf32>
    %9 = call @argsort(%8) : (tensor<64x20000xf32>) -> tensor<64x20000xi32>
    %10 = stablehlo.slice %9 [0:64, 0:8] : (tensor<64x20000xi32>) -> tensor<64x8xi32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %11 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<64x8xi32>
    %12 = stablehlo.compare LT, %10, %11, SIGNED : (tensor<64x8xi32>, tensor<64x8xi32>) -> tensor<64x8xi1>
    %c_1 = stablehlo.constant dense<20000> : tensor<i32>
    %13 = stablehlo.broadcast_in_dim %c_1, dims = [] : (tensor<i32>) -> tensor<64x8xi32>
    %14 = stablehlo.add %10, %13 : tensor<64x8xi32>
    %15 = stablehlo.select %12, %14, %10 : tensor<64x8xi1>, tensor<64x8xi32>
    %16 = stablehlo.broadcast_in_dim %15, dims = [0, 1] : (tensor<64x8xi32>) -> tensor<64x8x1xi32>
    %17 = "stablehlo.gather"(%arg2, %16) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 2>, indices_are_sorted = false, slice_sizes = array<i64: 1>}> : (tensor<20000xi32>, tensor<64x8x1xi32>) -> tensor<64x8xi32>
    %18 = call @_one_hot(%17) : (tensor<64x8xi32>) -> tensor<64x8x10xf32>
    %cst_2 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %19 = stablehlo.reduce(%18 init: %cst_2) applies stablehlo.add across dimensions = [1] : (tensor<64x8x10xf32>, tensor<f32>) -> tensor<64x10xf32>
    return %19 : tensor<64x10xf32>
  }
  func.func private @argsort(%arg0: tensor<64x20000xf32>) -> tensor<64x20000xi32> {
    %0 = stablehlo.iota dim = 1 : tensor<64x20000xi32>
    %1:2 = "stablehlo.sort"(%arg0, %0) <{dimension = 1 : i64, is_stable = true}> ({
    ^bb0(%arg1: tensor<f32>, %arg2: tensor<f32>, %arg3: tensor<i32>, %arg4: tensor<i32>):
      %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %2 = stablehlo.compare EQ, %arg1, %cst, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %cst_0 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %3 = stablehlo.select %2, %cst_0, %arg1 : tensor<i1>, tensor<f32>
      %4 = stablehlo.compare NE, %arg1, %arg1, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %cst_1 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
      %5 = stablehlo.select %4, %cst_1, %3 : tensor<i1>, tensor<f32>
      %cst_2 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %6 = stablehlo.compare EQ, %arg2, %cst_2, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %cst_3 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %7 = stablehlo.select %6, %cst_3, %arg2 : tensor<i1>, tensor<f32>
      %8 = stablehlo.compare NE, %arg2, %arg2, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %cst_4 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
      %9 = stablehlo.select %8, %cst_4, %7 : tensor<i1>, tensor<f32>
      %10 = stablehlo.compare LT, %5, %9, TOTALORDER : (tensor<f32>, tensor<f32>) -> tensor<i1>
      stablehlo.return %10 : tensor<i1>
    }) : (tensor<64x20000xf32>, tensor<64x20000xi32>) -> (tensor<64x20000xf32>, tensor<64x20000xi32>)
    return %1#1 : tensor<64x20000xi32>
  }
  func.func private @_one_hot(%arg0: tensor<64x8xi32>) -> tensor<64x8x10xf32> {
    %0 = stablehlo.broadcast_in_dim %arg0, dims = [0, 1] : (tensor<64x8xi32>) -> tensor<64x8x1xi32>
    %1 = stablehlo.iota dim = 2 : tensor<1x1x10xi32>
    %2 = stablehlo.broadcast_in_dim %0, dims = [0, 1, 2] : (tensor<64x8x1xi32>) -> tensor<64x8x10xi32>
    %3 = stablehlo.broadcast_in_dim %1, dims = [0, 1, 2] : (tensor<1x1x10xi32>) -> tensor<64x8x10xi32>
    %4 = stablehlo.compare EQ, %2, %3, SIGNED : (tensor<64x8x10xi32>, tensor<64x8x10xi32>) -> tensor<64x8x10xi1>
    %5 = stablehlo.convert %4 : (tensor<64x8x10xi1>) -> tensor<64x8x10xf32>
    return %5 : tensor<64x8x10xf32>
  }
}
