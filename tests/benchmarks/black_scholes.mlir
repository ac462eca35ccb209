// Written by benchmarks/export.py.
// tolerance: 0 2e-05
// input: uniform 5 30
// input: uniform 1 100
// input: uniform 0.25 10
module @jit_price attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<2097152xf32>, %arg1: tensor<2097152xf32>, %arg2: tensor<2097152xf32>) -> (tensor<2097152xf32> {jax.result_info = "result"}) {
    %0 = stablehlo.sqrt %arg2 : tensor<2097152xf32>
    %cst = stablehlo.constant dense<3.000000e-01> : tensor<f32>
    %1 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<2097152xf32>
    %2 = stablehlo.multiply %1, %0 : tensor<2097152xf32>
    %3 = stablehlo.divide %arg0, %arg1 : tensor<2097152xf32>
    %4 = stablehlo.log %3 : tensor<2097152xf32>
    %cst_0 = stablehlo.constant dense<6.500000e-02> : tensor<f32>
    %5 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<2097152xf32>
    %6 = stablehlo.multiply %5, %arg2 : tensor<2097152xf32>
    %7 = stablehlo.add %4, %6 : tensor<2097152xf32>
    %8 = stablehlo.divide %7, %2 : tensor<2097152xf32>
    %cst_1 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %9 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<2097152xf32>
    %10 = stablehlo.subtract %8, %9 : tensor<2097152xf32>
    %cst_2 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %11 = stablehlo.broadcast_in_dim %cst_2, dims = [] : (tensor<f32>) -> tensor<2097152xf32>
    %12 = stablehlo.divide %10, %11 : tensor<2097152xf32>
    %cst_3 = stablehlo.constant dense<0.707106769> : tensor<f32>
    %13 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<2097152xf32>
    %14 = stablehlo.multiply %12, %13 : tensor<2097152xf32>
    %15 = stablehlo.abs %14 : tensor<2097152xf32>
    %cst_4 = stablehlo.constant dense<0.707106769> : tensor<f32>
    %16 = stablehlo.broadcast_in_dim %cst_4, dims = [] : (tensor<f32>) -> tensor<2097152xf32>
    %17 = stablehlo.compare LT, %15, %16, FLOAT : (tensor<2097152xf32>, tensor<2097152xf32>) -> tensor<2097152xi1>
    %18 = chlo.erf %14 : tensor<2097152xf32> -> tensor<2097152xf32>
    %cst_5 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %19 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f32>) -> tensor<2097152xf32>
    %20 = stablehlo.add %19, %18 : tensor<2097152xf32>
    %cst_6 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %21 = stablehlo.broadcast_in_dim %cst_6, dims = [] : (tensor<f32>) -> tensor<2097152xf32>
    %22 = stablehlo.compare GT, %14, %21, FLOAT : (tensor<2097152xf32>, tensor<2097152xf32>) -> tensor<2097152xi1>
    %23 = chlo.erfc %15 : tensor<2097152xf32> -> tensor<2097152xf32>
    %cst_7 = stablehlo.constant dense<2.000000e+00> : tensor<f32>
    %24 = stablehlo.broadcast_in_dim %cst_7, dims = [] : (tensor<f32>) -> tensor<2097152xf32>
    %25 = stablehlo.subtract %24, %23 : tensor<2097152xf32>
    %26 = chlo.erfc %15 : tensor<2097152xf32> -> tensor<2097152xf32>
    %27 = stablehlo.select %22, %25, %26 : tensor<2097152xi1>, tensor<2097152xf32>
    %28 = stablehlo.select %17, %20, %27 : tensor<2097152xi1>, tensor<2097152xf32>
    %cst_8 = stablehlo.constant dense<5.000000e-01> : tensor<f32>
    %29 = stablehlo.broadcast_in_dim %cst_8, dims = [] : (tensor<f32>) -> tensor<2097152xf32>
    %30 = stablehlo.multiply %29, %28 : tensor<2097152xf32>
    %31 = stablehlo.multiply %arg0, %30 : tensor<2097152xf32>
    %cst_9 = stablehlo.constant dense<-2.000000e-02> : tensor<f32>
    %32 = stablehlo.broadcast_in_dim %cst_9, dims = [] : (tensor<f32>) -> tensor<2097152xf32>
    %33 = stablehlo.multiply %32, %arg2 : tensor<2097152xf32>
    %34 = stablehlo.exponential %33 : tensor<2097152xf32>
    %35 = stablehlo.multiply %arg1, %34 : tensor<2097152xf32>
    %36 = stablehlo.subtract %8, %2 : tensor<2097152xf32>
    %cst_10 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %37 = stablehlo.broadcast_in_dim %cst_10, dims = [] : (tensor<f32>) -> tensor<2097152xf32>
    %38 = stablehlo.subtract %36, %37 : tensor<2097152xf32>
    %cst_11 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %39 = stablehlo.broadcast_in_dim %cst_11, dims = [] : (tensor<f32>) -> tensor<2097152xf32>
    %40 = stablehlo.divide %38, %39 : tensor<2097152xf32>
    %cst_12 = stablehlo.constant dense<0.707106769> : tensor<f32>
    %41 = stablehlo.broadcast_in_dim %cst_12, dims = [] : (tensor<f32>) -> tensor<2097152xf32>
    %42 = stablehlo.multiply %40, %41 : tensor<2097152xf32>
    %43 = stablehlo.abs %42 : tensor<2097152xf32>
    %cst_13 = stablehlo.constant dense<0.707106769> : tensor<f32>
    %44 = stablehlo.broadcast_in_dim %cst_13, dims = [] : (tensor<f32>) -> tensor<2097152xf32>
    %45 = stablehlo.compare LT, %43, %44, FLOAT : (tensor<2097152xf32>, tensor<2097152xf32>) -> tensor<2097152xi1>
    %46 = chlo.erf %42 : tensor<2097152xf32> -> tensor<2097152xf32>
    %cst_14 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %47 = stablehlo.broadcast_in_dim %cst_14, dims = [] : (tensor<f32>) -> tensor<2097152xf32>
    %48 = stablehlo.add %47, %46 : tensor<2097152xf32>
    %cst_15 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %49 = stablehlo.broadcast_in_dim %cst_15, dims = [] : (tensor<f32>) -> tensor<2097152xf32>
    %50 = stablehlo.compare GT, %42, %49, FLOAT : (tensor<2097152xf32>, tensor<2097152xf32>) -> tensor<2097152xi1>
    %51 = chlo.erfc %43 : tensor<2097152xf32> -> tensor<2097152xf32>
    %cst_16 = stablehlo.constant dense<2.000000e+00> : tensor<f32>
    %52 = stablehlo.broadcast_in_dim %cst_16, dims = [] : (tensor<f32>) -> tensor<2097152xf32>
    %53 = stablehlo.subtract %52, %51 : tensor<2097152xf32>
    %54 = chlo.erfc %43 : tensor<2097152xf32> -> tensor<2097152xf32>
    %55 = stablehlo.select %50, %53, %54 : tensor<2097152xi1>, tensor<2097152xf32>
    %56 = stablehlo.select %45, %48, %55 : tensor<2097152xi1>, tensor<2097152xf32>
    %cst_17 = stablehlo.constant dense<5.000000e-01> : tensor<f32>
    %57 = stablehlo.broadcast_in_dim %cst_17, dims = [] : (tensor<f32>) -> tensor<2097152xf32>
    %58 = stablehlo.multiply %57, %56 : tensor<2097152xf32>
    %59 = stablehlo.multiply %35, %58 : tensor<2097152xf32>
    %60 = stablehlo.subtract %31, %59 : tensor<2097152xf32>
    return %60 : tensor<2097152xf32>
  }
}
