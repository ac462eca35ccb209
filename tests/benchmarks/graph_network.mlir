// Written by benchmarks/export.py.
// tolerance: 0 2e-05
// input: normal 0 1
// input: integers 0 20000
// input: integers 0 20000
// input: normal 0 0.125
// input: normal 0 0.125
module @jit_convolve attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<20000x64xf32>, %arg1: tensor<200000xi32>, %arg2: tensor<200000xi32>, %arg3: tensor<64x64xf32>, %arg4: tensor<64x64xf32>) -> (tensor<20000x64xf32> {jax.result_info = "result"}) {
    %cst = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<200000xf32>
    %cst_0 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %1 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<20000xf32>
    %2 = stablehlo.broadcast_in_dim %arg2, dims = [0] : (tensor<200000xi32>) -> tensor<200000x1xi32>
    %3 = "stablehlo.scatter"(%1, %2, %0) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>, unique_indices = false}> ({
    ^bb0(%arg5: tensor<f32>, %arg6: tensor<f32>):
      %38 = stablehlo.add %arg5, %arg6 : tensor<f32>
      stablehlo.return %38 : tensor<f32>
    }) : (tensor<20000xf32>, tensor<200000x1xi32>, tensor<200000xf32>) -> tensor<20000xf32>
    %cst_1 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %4 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<20000xf32>
    %5 = stablehlo.add %3, %4 : tensor<20000xf32>
    %6 = stablehlo.dot_general %arg0, %arg3, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<20000x64xf32>, tensor<64x64xf32>) -> tensor<20000x64xf32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %7 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<200000xi32>
    %8 = stablehlo.compare LT, %arg1, %7, SIGNED : (tensor<200000xi32>, tensor<200000xi32>) -> tensor<200000xi1>
    %c_2 = stablehlo.constant dense<20000> : tensor<i32>
    %9 = stablehlo.broadcast_in_dim %c_2, dims = [] : (tensor<i32>) -> tensor<200000xi32>
    %10 = stablehlo.add %arg1, %9 : tensor<200000xi32>
    %11 = stablehlo.select %8, %10, %arg1 : tensor<200000xi1>, tensor<200000xi32>
    %12 = stablehlo.broadcast_in_dim %11, dims = [0] : (tensor<200000xi32>) -> tensor<200000x1xi32>
    %13 = "stablehlo.gather"(%6, %12) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, indices_are_sorted = false, slice_sizes = array<i64: 1, 64>}> : (tensor<20000x64xf32>, tensor<200000x1xi32>) -> tensor<200000x64xf32>
    %cst_3 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %14 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<20000x64xf32>
    %15 = stablehlo.broadcast_in_dim %arg2, dims = [0] : (tensor<200000xi32>) -> tensor<200000x1xi32>
    %16 = "stablehlo.scatter"(%14, %15, %13) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>, unique_indices = false}> ({
    ^bb0(%arg5: tensor<f32>, %arg6: tensor<f32>):
      %38 = stablehlo.add %arg5, %arg6 : tensor<f32>
      stablehlo.return %38 : tensor<f32>
    }) : (tensor<20000x64xf32>, tensor<200000x1xi32>, tensor<200000x64xf32>) -> tensor<20000x64xf32>
    %17 = stablehlo.add %6, %16 : tensor<20000x64xf32>
    %18 = stablehlo.broadcast_in_dim %5, dims = [0] : (tensor<20000xf32>) -> tensor<20000x1xf32>
    %19 = stablehlo.broadcast_in_dim %18, dims = [0, 1] : (tensor<20000x1xf32>) -> tensor<20000x64xf32>
    %20 = stablehlo.divide %17, %19 : tensor<20000x64xf32>
    %21 = call @relu(%20) : (tensor<20000x64xf32>) -> tensor<20000x64xf32>
    %22 = stablehlo.dot_general %21, %arg4, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<20000x64xf32>, tensor<64x64xf32>) -> tensor<20000x64xf32>
    %c_4 = stablehlo.constant dense<0> : tensor<i32>
    %23 = stablehlo.broadcast_in_dim %c_4, dims = [] : (tensor<i32>) -> tensor<200000xi32>
    %24 = stablehlo.compare LT, %arg1, %23, SIGNED : (tensor<200000xi32>, tensor<200000xi32>) -> tensor<200000xi1>
    %c_5 = stablehlo.constant dense<20000> : tensor<i32>
    %25 = stablehlo.broadcast_in_dim %c_5, dims = [] : (tensor<i32>) -> tensor<200000xi32>
    %26 = stablehlo.add %arg1, %25 : tensor<200000xi32>
    %27 = stablehlo.select %24, %26, %arg1 : tensor<200000xi1>, tensor<200000xi32>
    %28 = stablehlo.broadcast_in_dim %27, dims = [0] : (tensor<200000xi32>) -> tensor<200000x1xi32>
    %29 = "stablehlo.gather"(%22, %28) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, indices_are_sorted = false, slice_sizes = array<i64: 1, 64>}> : (tensor<20000x64xf32>, tensor<200000x1xi32>) -> tensor<200000x64xf32>
    %cst_6 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %30 = stablehlo.broadcast_in_dim %cst_6, dims = [] : (tensor<f32>) -> tensor<20000x64xf32>
    %31 = stablehlo.broadcast_in_dim %arg2, dims = [0] : (tensor<200000xi32>) -> tensor<200000x1xi32>
    %32 = "stablehlo.scatter"(%30, %31, %29) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>, unique_indices = false}> ({
    ^bb0(%arg5: tensor<f32>, %arg6: tensor<f32>):
      %38 = stablehlo.add %arg5, %arg6 : tensor<f32>
      stablehlo.return %38 : tensor<f32>
    }) : (tensor<20000x64xf32>, tensor<200000x1xi32>, tensor<200000x64xf32>) -> tensor<20000x64xf32>
    %33 = stablehlo.add %22, %32 : tensor<20000x64xf32>
    %34 = stablehlo.broadcast_in_dim %5, dims = [0] : (tensor<20000xf32>) -> tensor<20000x1xf32>
    %35 = stablehlo.broadcast_in_dim %34, dims = [0, 1] : (tensor<20000x1xf32>) -> tensor<20000x64xf32>
    %36 = stablehlo.divide %33, %35 : tensor<20000x64xf32>
    %37 = call @relu(%36) : (tensor<20000x64xf32>) -> tensor<20000x64xf32>
    return %37 : tensor<20000x64xf32>
  }
  func.func private @relu(%arg0: tensor<20000x64xf32>) -> tensor<20000x64xf32> {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<20000x64xf32>
    %1 = stablehlo.maximum %arg0, %0 : tensor<20000x64xf32>
    return %1 : tensor<20000x64xf32>
  }
}
