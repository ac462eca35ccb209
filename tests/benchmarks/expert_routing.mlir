// Written by benchmarks/export.py.
// tolerance: 0 2e-05
// input: eighths -8 9
// input: eighths -8 9
// input: normal 0 0.015625
module @jit_mix attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<2048x256xf32>, %arg1: tensor<256x16xf32>, %arg2: tensor<16x256x256xf32>) -> (tensor<2048x256xf32> {jax.result_info = "result"}) {
    %0 = stablehlo.dot_general %arg0, %arg1, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<2048x256xf32>, tensor<256x16xf32>) -> tensor<2048x16xf32>
    %values, %indices = chlo.top_k(%0, k = 2) : tensor<2048x16xf32> -> (tensor<2048x2xf32>, tensor<2048x2xi32>)
    %1 = stablehlo.reshape %indices : (tensor<2048x2xi32>) -> tensor<4096xi32>
    %cst = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %2 = stablehlo.reduce(%values init: %cst) applies stablehlo.maximum across dimensions = [1] : (tensor<2048x2xf32>, tensor<f32>) -> tensor<2048xf32>
    %cst_0 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %3 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<2048xf32>
    %4 = stablehlo.maximum %3, %2 : tensor<2048xf32>
    %5 = stablehlo.broadcast_in_dim %4, dims = [0] : (tensor<2048xf32>) -> tensor<2048x1xf32>
    %6 = stablehlo.broadcast_in_dim %5, dims = [0, 1] : (tensor<2048x1xf32>) -> tensor<2048x2xf32>
    %7 = stablehlo.subtract %values, %6 : tensor<2048x2xf32>
    %8 = stablehlo.exponential %7 : tensor<2048x2xf32>
    %cst_1 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %9 = stablehlo.reduce(%8 init: %cst_1) applies stablehlo.add across dimensions = [1] : (tensor<2048x2xf32>, tensor<f32>) -> tensor<2048xf32>
    %10 = stablehlo.broadcast_in_dim %9, dims = [0] : (tensor<2048xf32>) -> tensor<2048x1xf32>
    %11 = stablehlo.broadcast_in_dim %10, dims = [0, 1] : (tensor<2048x1xf32>) -> tensor<2048x2xf32>
    %12 = stablehlo.divide %8, %11 : tensor<2048x2xf32>
    %13 = stablehlo.reshape %12 : (tensor<2048x2xf32>) -> tensor<4096xf32>
    %14 = call @_one_hot(%1) : (tensor<4096xi32>) -> tensor<4096x16xi32>
    %15 = call @cumsum(%14) : (tensor<4096x16xi32>) -> tensor<4096x16xi32>
    %16 = stablehlo.iota dim = 0 : tensor<4096xi32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %17 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<4096xi32>
    %18 = stablehlo.compare LT, %16, %17, SIGNED : (tensor<4096xi32>, tensor<4096xi32>) -> tensor<4096xi1>
    %c_2 = stablehlo.constant dense<4096> : tensor<i32>
    %19 = stablehlo.broadcast_in_dim %c_2, dims = [] : (tensor<i32>) -> tensor<4096xi32>
    %20 = stablehlo.add %16, %19 : tensor<4096xi32>
    %21 = stablehlo.select %18, %20, %16 : tensor<4096xi1>, tensor<4096xi32>
    %c_3 = stablehlo.constant dense<0> : tensor<i32>
    %22 = stablehlo.broadcast_in_dim %c_3, dims = [] : (tensor<i32>) -> tensor<4096xi32>
    %23 = stablehlo.compare LT, %1, %22, SIGNED : (tensor<4096xi32>, tensor<4096xi32>) -> tensor<4096xi1>
    %c_4 = stablehlo.constant dense<16> : tensor<i32>
    %24 = stablehlo.broadcast_in_dim %c_4, dims = [] : (tensor<i32>) -> tensor<4096xi32>
    %25 = stablehlo.add %1, %24 : tensor<4096xi32>
    %26 = stablehlo.select %23, %25, %1 : tensor<4096xi1>, tensor<4096xi32>
    %27 = stablehlo.broadcast_in_dim %21, dims = [0] : (tensor<4096xi32>) -> tensor<4096x1xi32>
    %28 = stablehlo.broadcast_in_dim %26, dims = [0] : (tensor<4096xi32>) -> tensor<4096x1xi32>
    %29 = stablehlo.concatenate %27, %28, dim = 1 : (tensor<4096x1xi32>, tensor<4096x1xi32>) -> tensor<4096x2xi32>
    %30 = "stablehlo.gather"(%15, %29) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0, 1], start_index_map = [0, 1], index_vector_dim = 1>, indices_are_sorted = false, slice_sizes = array<i64: 1, 1>}> : (tensor<4096x16xi32>, tensor<4096x2xi32>) -> tensor<4096xi32>
    %c_5 = stablehlo.constant dense<1> : tensor<i32>
    %31 = stablehlo.broadcast_in_dim %c_5, dims = [] : (tensor<i32>) -> tensor<4096xi32>
    %32 = stablehlo.subtract %30, %31 : tensor<4096xi32>
    %33 = stablehlo.iota dim = 0 : tensor<4096xi32>
    %c_6 = stablehlo.constant dense<2> : tensor<i32>
    %34 = call @floor_divide(%33, %c_6) : (tensor<4096xi32>, tensor<i32>) -> tensor<4096xi32>
    %cst_7 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %35 = stablehlo.broadcast_in_dim %cst_7, dims = [] : (tensor<f32>) -> tensor<16x342x256xf32>
    %c_8 = stablehlo.constant dense<0> : tensor<i32>
    %36 = stablehlo.broadcast_in_dim %c_8, dims = [] : (tensor<i32>) -> tensor<4096xi32>
    %37 = stablehlo.compare LT, %34, %36, SIGNED : (tensor<4096xi32>, tensor<4096xi32>) -> tensor<4096xi1>
    %c_9 = stablehlo.constant dense<2048> : tensor<i32>
    %38 = stablehlo.broadcast_in_dim %c_9, dims = [] : (tensor<i32>) -> tensor<4096xi32>
    %39 = stablehlo.add %34, %38 : tensor<4096xi32>
    %40 = stablehlo.select %37, %39, %34 : tensor<4096xi1>, tensor<4096xi32>
    %41 = stablehlo.broadcast_in_dim %40, dims = [0] : (tensor<4096xi32>) -> tensor<4096x1xi32>
    %42 = "stablehlo.gather"(%arg0, %41) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, indices_are_sorted = false, slice_sizes = array<i64: 1, 256>}> : (tensor<2048x256xf32>, tensor<4096x1xi32>) -> tensor<4096x256xf32>
    %c_10 = stablehlo.constant dense<0> : tensor<i32>
    %43 = stablehlo.broadcast_in_dim %c_10, dims = [] : (tensor<i32>) -> tensor<4096xi32>
    %44 = stablehlo.compare LT, %1, %43, SIGNED : (tensor<4096xi32>, tensor<4096xi32>) -> tensor<4096xi1>
    %c_11 = stablehlo.constant dense<16> : tensor<i32>
    %45 = stablehlo.broadcast_in_dim %c_11, dims = [] : (tensor<i32>) -> tensor<4096xi32>
    %46 = stablehlo.add %1, %45 : tensor<4096xi32>
    %47 = stablehlo.select %44, %46, %1 : tensor<4096xi1>, tensor<4096xi32>
    %c_12 = stablehlo.constant dense<0> : tensor<i32>
    %48 = stablehlo.broadcast_in_dim %c_12, dims = [] : (tensor<i32>) -> tensor<4096xi32>
    %49 = stablehlo.compare LT, %32, %48, SIGNED : (tensor<4096xi32>, tensor<4096xi32>) -> tensor<4096xi1>
    %c_13 = stablehlo.constant dense<342> : tensor<i32>
    %50 = stablehlo.broadcast_in_dim %c_13, dims = [] : (tensor<i32>) -> tensor<4096xi32>
    %51 = stablehlo.add %32, %50 : tensor<4096xi32>
    %52 = stablehlo.select %49, %51, %32 : tensor<4096xi1>, tensor<4096xi32>
    %53 = stablehlo.broadcast_in_dim %47, dims = [0] : (tensor<4096xi32>) -> tensor<4096x1xi32>
    %54 = stablehlo.broadcast_in_dim %52, dims = [0] : (tensor<4096xi32>) -> tensor<4096x1xi32>
    %55 = stablehlo.concatenate %53, %54, dim = 1 : (tensor<4096x1xi32>, tensor<4096x1xi32>) -> tensor<4096x2xi32>
    %56 = "stablehlo.scatter"(%35, %55, %42) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0, 1], scatter_dims_to_operand_dims = [0, 1], index_vector_dim = 1>, unique_indices = false}> ({
    ^bb0(%arg3: tensor<f32>, %arg4: tensor<f32>):
      stablehlo.return %arg4 : tensor<f32>
    }) : (tensor<16x342x256xf32>, tensor<4096x2xi32>, tensor<4096x256xf32>) -> tensor<16x342x256xf32>
    %57 = stablehlo.dot_general %56, %arg2, batching_dims = [0] x [0], contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] : (tensor<16x342x256xf32>, tensor<16x256x256xf32>) -> tensor<16x342x256xf32>
    %58 = call @silu(%57) : (tensor<16x342x256xf32>) -> tensor<16x342x256xf32>
    %c_14 = stablehlo.constant dense<0> : tensor<i32>
    %59 = stablehlo.broadcast_in_dim %c_14, dims = [] : (tensor<i32>) -> tensor<4096xi32>
    %60 = stablehlo.compare LT, %1, %59, SIGNED : (tensor<4096xi32>, tensor<4096xi32>) -> tensor<4096xi1>
    %c_15 = stablehlo.constant dense<16> : tensor<i32>
    %61 = stablehlo.broadcast_in_dim %c_15, dims = [] : (tensor<i32>) -> tensor<4096xi32>
    %62 = stablehlo.add %1, %61 : tensor<4096xi32>
    %63 = stablehlo.select %60, %62, %1 : tensor<4096xi1>, tensor<4096xi32>
    %c_16 = stablehlo.constant dense<0> : tensor<i32>
    %64 = stablehlo.broadcast_in_dim %c_16, dims = [] : (tensor<i32>) -> tensor<4096xi32>
    %65 = stablehlo.compare LT, %32, %64, SIGNED : (tensor<4096xi32>, tensor<4096xi32>) -> tensor<4096xi1>
    %c_17 = stablehlo.constant dense<342> : tensor<i32>
    %66 = stablehlo.broadcast_in_dim %c_17, dims = [] : (tensor<i32>) -> tensor<4096xi32>
    %67 = stablehlo.add %32, %66 : tensor<4096xi32>
    %68 = stablehlo.select %65, %67, %32 : tensor<4096xi1>, tensor<4096xi32>
    %69 = stablehlo.broadcast_in_dim %63, dims = [0] : (tensor<4096xi32>) -> tensor<4096x1xi32>
    %70 = stablehlo.broadcast_in_dim %68, dims = [0] : (tensor<4096xi32>) -> tensor<4096x1xi32>
    %71 = stablehlo.concatenate %69, %70, dim = 1 : (tensor<4096x1xi32>, tensor<4096x1xi32>) -> tensor<4096x2xi32>
    %c_18 = stablehlo.constant dense<[15, 341]> : tensor<2xi32>
    %c_19 = stablehlo.constant dense<0> : tensor<i32>
    %72 = stablehlo.broadcast_in_dim %c_19, dims = [] : (tensor<i32>) -> tensor<4096x2xi32>
    %73 = stablehlo.compare GE, %71, %72, SIGNED : (tensor<4096x2xi32>, tensor<4096x2xi32>) -> tensor<4096x2xi1>
    %74 = stablehlo.broadcast_in_dim %c_18, dims = [1] : (tensor<2xi32>) -> tensor<1x2xi32>
    %75 = stablehlo.broadcast_in_dim %74, dims = [0, 1] : (tensor<1x2xi32>) -> tensor<4096x2xi32>
    %76 = stablehlo.compare LE, %71, %75, SIGNED : (tensor<4096x2xi32>, tensor<4096x2xi32>) -> tensor<4096x2xi1>
    %77 = stablehlo.and %73, %76 : tensor<4096x2xi1>
    %c_20 = stablehlo.constant dense<true> : tensor<i1>
    %78 = stablehlo.reduce(%77 init: %c_20) applies stablehlo.and across dimensions = [1] : (tensor<4096x2xi1>, tensor<i1>) -> tensor<4096xi1>
    %79 = "stablehlo.gather"(%58, %71) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0, 1], start_index_map = [0, 1], index_vector_dim = 1>, indices_are_sorted = false, slice_sizes = array<i64: 1, 1, 256>}> : (tensor<16x342x256xf32>, tensor<4096x2xi32>) -> tensor<4096x256xf32>
    %80 = stablehlo.broadcast_in_dim %78, dims = [0] : (tensor<4096xi1>) -> tensor<4096x256xi1>
    %cst_21 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %81 = stablehlo.broadcast_in_dim %cst_21, dims = [] : (tensor<f32>) -> tensor<4096x256xf32>
    %82 = stablehlo.select %80, %79, %81 : tensor<4096x256xi1>, tensor<4096x256xf32>
    %cst_22 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %83 = stablehlo.broadcast_in_dim %cst_22, dims = [] : (tensor<f32>) -> tensor<2048x256xf32>
    %84 = stablehlo.broadcast_in_dim %13, dims = [0] : (tensor<4096xf32>) -> tensor<4096x1xf32>
    %85 = stablehlo.broadcast_in_dim %84, dims = [0, 1] : (tensor<4096x1xf32>) -> tensor<4096x256xf32>
    %86 = stablehlo.multiply %82, %85 : tensor<4096x256xf32>
    %c_23 = stablehlo.constant dense<0> : tensor<i32>
    %87 = stablehlo.broadcast_in_dim %c_23, dims = [] : (tensor<i32>) -> tensor<4096xi32>
    %88 = stablehlo.compare LT, %34, %87, SIGNED : (tensor<4096xi32>, tensor<4096xi32>) -> tensor<4096xi1>
    %c_24 = stablehlo.constant dense<2048> : tensor<i32>
    %89 = stablehlo.broadcast_in_dim %c_24, dims = [] : (tensor<i32>) -> tensor<4096xi32>
    %90 = stablehlo.add %34, %89 : tensor<4096xi32>
    %91 = stablehlo.select %88, %90, %34 : tensor<4096xi1>, tensor<4096xi32>
    %92 = stablehlo.broadcast_in_dim %91, dims = [0] : (tensor<4096xi32>) -> tensor<4096x1xi32>
    %93 = "stablehlo.scatter"(%83, %92, %86) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>, unique_indices = false}> ({
    ^bb0(%arg3: tensor<f32>, %arg4: tensor<f32>):
      %94 = stablehlo.add %arg3, %arg4 : tensor<f32>
      stablehlo.return %94 : tensor<f32>
    }) : (tensor<2048x256xf32>, tensor<4096x1xi32>, tensor<4096x256xf32>) -> tensor<2048x256xf32>
    return %93 : tensor<2048x256xf32>
  }
  func.func private @_one_hot(%arg0: tensor<4096xi32>) -> tensor<4096x16xi32> {
    %0 = stablehlo.broadcast_in_dim %arg0, dims = [0] : (tensor<4096xi32>) -> tensor<4096x1xi32>
    %1 = stablehlo.iota dim = 1 : tensor<1x16xi32>
    %2 = stablehlo.broadcast_in_dim %0, dims = [0, 1] : (tensor<4096x1xi32>) -> tensor<4096x16xi32>
    %3 = stablehlo.broadcast_in_dim %1, dims = [0, 1] : (tensor<1x16xi32>) -> tensor<4096x16xi32>
    %4 = stablehlo.compare EQ, %2, %3, SIGNED : (tensor<4096x16xi32>, tensor<4096x16xi32>) -> tensor<4096x16xi1>
    %5 = stablehlo.convert %4 : (tensor<4096x16xi1>) -> tensor<4096x16xi32>
    return %5 : tensor<4096x16xi32>
  }
  func.func private @cumsum(%arg0: tensor<4096x16xi32>) -> tensor<4096x16xi32> {
    %0 = call @cumsum_0(%arg0) : (tensor<4096x16xi32>) -> tensor<4096x16xi32>
    return %0 : tensor<4096x16xi32>
  }
  func.func private @cumsum_0(%arg0: tensor<4096x16xi32>) -> tensor<4096x16xi32> {
    %c = stablehlo.constant dense<0> : tensor<i32>
    %0 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<i32>
    %1 = "stablehlo.reduce_window"(%arg0, %0) <{base_dilations = array<i64: 1, 1>, padding = dense<[[4095, 0], [0, 0]]> : tensor<2x2xi64>, window_dilations = array<i64: 1, 1>, window_dimensions = array<i64: 4096, 1>, window_strides = array<i64: 1, 1>}> ({
    ^bb0(%arg1: tensor<i32>, %arg2: tensor<i32>):
      %2 = stablehlo.add %arg1, %arg2 : tensor<i32>
      stablehlo.return %2 : tensor<i32>
    }) : (tensor<4096x16xi32>, tensor<i32>) -> tensor<4096x16xi32>
    return %1 : tensor<4096x16xi32>
  }
  func.func private @floor_divide(%arg0: tensor<4096xi32>, %arg1: tensor<i32>) -> tensor<4096xi32> {
    %0 = stablehlo.convert %arg1 : tensor<i32>
    %1 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<i32>) -> tensor<4096xi32>
    %2 = stablehlo.divide %arg0, %1 : tensor<4096xi32>
    %3 = stablehlo.sign %arg0 : tensor<4096xi32>
    %4 = stablehlo.sign %0 : tensor<i32>
    %5 = stablehlo.broadcast_in_dim %4, dims = [] : (tensor<i32>) -> tensor<4096xi32>
    %6 = stablehlo.compare NE, %3, %5, SIGNED : (tensor<4096xi32>, tensor<4096xi32>) -> tensor<4096xi1>
    %7 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<i32>) -> tensor<4096xi32>
    %8 = stablehlo.remainder %arg0, %7 : tensor<4096xi32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %9 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<4096xi32>
    %10 = stablehlo.compare NE, %8, %9, SIGNED : (tensor<4096xi32>, tensor<4096xi32>) -> tensor<4096xi1>
    %11 = stablehlo.and %6, %10 : tensor<4096xi1>
    %c_0 = stablehlo.constant dense<1> : tensor<i32>
    %12 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<i32>) -> tensor<4096xi32>
    %13 = stablehlo.subtract %2, %12 : tensor<4096xi32>
    %14 = call @_where(%11, %13, %2) : (tensor<4096xi1>, tensor<4096xi32>, tensor<4096xi32>) -> tensor<4096xi32>
    return %14 : tensor<4096xi32>
  }
  func.func private @_where(%arg0: tensor<4096xi1>, %arg1: tensor<4096xi32>, %arg2: tensor<4096xi32>) -> tensor<4096xi32> {
    %0 = stablehlo.select %arg0, %arg1, %arg2 : tensor<4096xi1>, tensor<4096xi32>
    return %0 : tensor<4096xi32>
  }
  func.func private @silu(%arg0: tensor<16x342x256xf32>) -> tensor<16x342x256xf32> {
    %0 = stablehlo.negate %arg0 : tensor<16x342x256xf32>
    %1 = stablehlo.exponential %0 : tensor<16x342x256xf32>
    %cst = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %2 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<16x342x256xf32>
    %3 = stablehlo.add %2, %1 : tensor<16x342x256xf32>
    %cst_0 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %4 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<16x342x256xf32>
    %5 = stablehlo.divide %4, %3 : tensor<16x342x256xf32>
    %6 = stablehlo.multiply %arg0, %5 : tensor<16x342x256xf32>
    return %6 : tensor<16x342x256xf32>
  }
}
