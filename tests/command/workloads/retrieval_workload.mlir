module @jit_recommend attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<100000x64xf32>, %arg1: tensor<64x50xi32>, %arg2: tensor<100000x64xf32>) -> (tensor<64x20xf32> {jax.result_info = "result[0]"}, tensor<64x20xi32> {jax.result_info = "result[1]"}) {
    %c = stablehlo.constant dense<0> : tensor<i32>
    %0 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<64x50xi32>
    %1 = stablehlo.compare LT, %arg1, %0, SIGNED : (tensor<64x50xi32>, tensor<64x50xi32>) -> tensor<64x50xi1>
    %c_0 = stablehlo.constant dense<100000> : tensor<i32>
    %2 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<i32>) -> tensor<64x50xi32>
    %3 = stablehlo.add %arg1, %2 : tensor<64x50xi32>
    %4 = stablehlo.select %1, %3, %arg1 : tensor<64x50xi1>, tensor<64x50xi32>
    %5 = stablehlo.broadcast_in_dim %4, dims = [0, 1] : (tensor<64x50xi32>) -> tensor<64x50x1xi32>
    %6 = "stablehlo.gather"(%arg0, %5) <{dimension_numbers = #stablehlo.gather<offset_dims = [2], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 2>, indices_are_sorted = false, slice_sizes = array<i64: 1, 64>}> : (tensor<100000x64xf32>, tensor<64x50x1xi32>) -> tensor<64x50x64xf32>
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %7 = stablehlo.reduce(%6 init: %cst) applies stablehlo.add across dimensions = [1] : (tensor<64x50x64xf32>, tensor<f32>) -> tensor<64x64xf32>
    %c_1 = stablehlo.constant dense<-2> : tensor<i32>
    %c_2 = stablehlo.constant dense<2> : tensor<i32>
    %8 = call @clip(%7, %c_1, %c_2) : (tensor<64x64xf32>, tensor<i32>, tensor<i32>) -> tensor<64x64xf32>
    %9 = stablehlo.transpose %arg2, dims = [1, 0] : (tensor<100000x64xf32>) -> tensor<64x100000xf32>
    %10 = stablehlo.dot_general %8, %9, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<64x64xf32>, tensor<64x100000xf32>) -> tensor<64x100000xf32>
    %values, %indices = chlo.top_k(%10, k = 20) : tensor<64x100000xf32> -> (tensor<64x20xf32>, tensor<64x20xi32>)
    return %values, %indices : tensor<64x20xf32>, tensor<64x20xi32>
  }
  func.func private @clip(%arg0: tensor<64x64xf32>, %arg1: tensor<i32>, %arg2: tensor<i32>) -> tensor<64x64xf32> {
    %0 = stablehlo.convert %arg1 : (tensor<i32>) -> tensor<f32>
    %1 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<f32>) -> tensor<64x64xf32>
    %2 = stablehlo.maximum %1, %arg0 : tensor<64x64xf32>
    %3 = stablehlo.convert %arg2 : (tensor<i32>) -> tensor<f32>
    %4 = stablehlo.broadcast_in_dim %3, dims = [] : (tensor<f32>) -> tensor<64x64xf32>
    %5 = stablehlo.minimum %4, %2 : tensor<64x64xf32>
    return %5 : tensor<64x64xf32>
  }
}
