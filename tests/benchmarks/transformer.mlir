// Written by benchmarks/export.py.
// tolerance: 0 2e-05
// input: integers 0 16000
// input: normal 0 0.05
// input: uniform 0.5 1.5
// input: normal 0 0.051031
// input: normal 0 0.051031
// input: normal 0 0.051031
// input: normal 0 0.0255155
module @jit_forward attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<128xi32>, %arg1: tensor<16000x384xf32>, %arg2: tensor<4x384xf32>, %arg3: tensor<4x384x1152xf32>, %arg4: tensor<4x384x384xf32>, %arg5: tensor<4x384x1536xf32>, %arg6: tensor<4x1536x384xf32>) -> (tensor<16000xf32> {jax.result_info = "result"}) {
    %c = stablehlo.constant dense<0> : tensor<i32>
    %0 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<128xi32>
    %1 = stablehlo.compare LT, %arg0, %0, SIGNED : (tensor<128xi32>, tensor<128xi32>) -> tensor<128xi1>
    %c_0 = stablehlo.constant dense<16000> : tensor<i32>
    %2 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<i32>) -> tensor<128xi32>
    %3 = stablehlo.add %arg0, %2 : tensor<128xi32>
    %4 = stablehlo.select %1, %3, %arg0 : tensor<128xi1>, tensor<128xi32>
    %5 = stablehlo.broadcast_in_dim %4, dims = [0] : (tensor<128xi32>) -> tensor<128x1xi32>
    %6 = "stablehlo.gather"(%arg1, %5) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, indices_are_sorted = false, slice_sizes = array<i64: 1, 384>}> : (tensor<16000x384xf32>, tensor<128x1xi32>) -> tensor<128x384xf32>
    %7 = stablehlo.slice %arg2 [0:1, 0:384] : (tensor<4x384xf32>) -> tensor<1x384xf32>
    %8 = stablehlo.reshape %7 : (tensor<1x384xf32>) -> tensor<384xf32>
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %9 = stablehlo.reduce(%6 init: %cst) applies stablehlo.add across dimensions = [1] : (tensor<128x384xf32>, tensor<f32>) -> tensor<128xf32>
    %10 = stablehlo.broadcast_in_dim %9, dims = [0] : (tensor<128xf32>) -> tensor<128x1xf32>
    %cst_1 = stablehlo.constant dense<3.840000e+02> : tensor<f32>
    %11 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<128x1xf32>
    %12 = stablehlo.divide %10, %11 : tensor<128x1xf32>
    %13 = stablehlo.broadcast_in_dim %12, dims = [0, 1] : (tensor<128x1xf32>) -> tensor<128x384xf32>
    %14 = stablehlo.subtract %6, %13 : tensor<128x384xf32>
    %15 = stablehlo.multiply %14, %14 : tensor<128x384xf32>
    %cst_2 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %16 = stablehlo.reduce(%15 init: %cst_2) applies stablehlo.add across dimensions = [1] : (tensor<128x384xf32>, tensor<f32>) -> tensor<128xf32>
    %17 = stablehlo.broadcast_in_dim %16, dims = [0] : (tensor<128xf32>) -> tensor<128x1xf32>
    %cst_3 = stablehlo.constant dense<3.840000e+02> : tensor<f32>
    %18 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<128x1xf32>
    %19 = stablehlo.divide %17, %18 : tensor<128x1xf32>
    %cst_4 = stablehlo.constant dense<9.99999974E-6> : tensor<f32>
    %20 = stablehlo.broadcast_in_dim %cst_4, dims = [] : (tensor<f32>) -> tensor<128x1xf32>
    %21 = stablehlo.add %19, %20 : tensor<128x1xf32>
    %22 = stablehlo.rsqrt %21 : tensor<128x1xf32>
    %23 = stablehlo.broadcast_in_dim %22, dims = [0, 1] : (tensor<128x1xf32>) -> tensor<128x384xf32>
    %24 = stablehlo.multiply %14, %23 : tensor<128x384xf32>
    %25 = stablehlo.broadcast_in_dim %8, dims = [1] : (tensor<384xf32>) -> tensor<1x384xf32>
    %26 = stablehlo.broadcast_in_dim %25, dims = [0, 1] : (tensor<1x384xf32>) -> tensor<128x384xf32>
    %27 = stablehlo.multiply %24, %26 : tensor<128x384xf32>
    %28 = stablehlo.slice %arg3 [0:1, 0:384, 0:1152] : (tensor<4x384x1152xf32>) -> tensor<1x384x1152xf32>
    %29 = stablehlo.reshape %28 : (tensor<1x384x1152xf32>) -> tensor<384x1152xf32>
    %30 = stablehlo.dot_general %27, %29, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<128x384xf32>, tensor<384x1152xf32>) -> tensor<128x1152xf32>
    %31 = stablehlo.slice %30 [0:128, 0:384] : (tensor<128x1152xf32>) -> tensor<128x384xf32>
    %32 = stablehlo.slice %30 [0:128, 384:768] : (tensor<128x1152xf32>) -> tensor<128x384xf32>
    %33 = stablehlo.slice %30 [0:128, 768:1152] : (tensor<128x1152xf32>) -> tensor<128x384xf32>
    %34 = stablehlo.reshape %31 : (tensor<128x384xf32>) -> tensor<128x6x64xf32>
    %35 = stablehlo.reshape %32 : (tensor<128x384xf32>) -> tensor<128x6x64xf32>
    %36 = stablehlo.reshape %33 : (tensor<128x384xf32>) -> tensor<128x6x64xf32>
    %37 = stablehlo.dot_general %34, %35, batching_dims = [1] x [1], contracting_dims = [2] x [2], precision = [DEFAULT, DEFAULT] : (tensor<128x6x64xf32>, tensor<128x6x64xf32>) -> tensor<6x128x128xf32>
    %cst_5 = stablehlo.constant dense<1.250000e-01> : tensor<f32>
    %38 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f32>) -> tensor<6x128x128xf32>
    %39 = stablehlo.multiply %37, %38 : tensor<6x128x128xf32>
    %c_6 = stablehlo.constant dense<true> : tensor<i1>
    %40 = stablehlo.broadcast_in_dim %c_6, dims = [] : (tensor<i1>) -> tensor<128x128xi1>
    %41 = call @tril(%40) : (tensor<128x128xi1>) -> tensor<128x128xi1>
    %cst_7 = stablehlo.constant dense<-1.000000e+09> : tensor<f32>
    %42 = call @_where(%41, %39, %cst_7) : (tensor<128x128xi1>, tensor<6x128x128xf32>, tensor<f32>) -> tensor<6x128x128xf32>
    %cst_8 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %43 = stablehlo.reduce(%42 init: %cst_8) applies stablehlo.maximum across dimensions = [2] : (tensor<6x128x128xf32>, tensor<f32>) -> tensor<6x128xf32>
    %cst_9 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %44 = stablehlo.broadcast_in_dim %cst_9, dims = [] : (tensor<f32>) -> tensor<6x128xf32>
    %45 = stablehlo.maximum %44, %43 : tensor<6x128xf32>
    %46 = stablehlo.broadcast_in_dim %45, dims = [0, 1] : (tensor<6x128xf32>) -> tensor<6x128x1xf32>
    %47 = stablehlo.broadcast_in_dim %46, dims = [0, 1, 2] : (tensor<6x128x1xf32>) -> tensor<6x128x128xf32>
    %48 = stablehlo.subtract %42, %47 : tensor<6x128x128xf32>
    %49 = stablehlo.exponential %48 : tensor<6x128x128xf32>
    %cst_10 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %50 = stablehlo.reduce(%49 init: %cst_10) applies stablehlo.add across dimensions = [2] : (tensor<6x128x128xf32>, tensor<f32>) -> tensor<6x128xf32>
    %51 = stablehlo.broadcast_in_dim %50, dims = [0, 1] : (tensor<6x128xf32>) -> tensor<6x128x1xf32>
    %52 = stablehlo.broadcast_in_dim %51, dims = [0, 1, 2] : (tensor<6x128x1xf32>) -> tensor<6x128x128xf32>
    %53 = stablehlo.divide %49, %52 : tensor<6x128x128xf32>
    %54 = stablehlo.dot_general %36, %53, batching_dims = [1] x [0], contracting_dims = [0] x [2], precision = [DEFAULT, DEFAULT] : (tensor<128x6x64xf32>, tensor<6x128x128xf32>) -> tensor<6x64x128xf32>
    %55 = stablehlo.transpose %54, dims = [2, 0, 1] : (tensor<6x64x128xf32>) -> tensor<128x6x64xf32>
    %56 = stablehlo.reshape %55 : (tensor<128x6x64xf32>) -> tensor<128x384xf32>
    %57 = stablehlo.slice %arg4 [0:1, 0:384, 0:384] : (tensor<4x384x384xf32>) -> tensor<1x384x384xf32>
    %58 = stablehlo.reshape %57 : (tensor<1x384x384xf32>) -> tensor<384x384xf32>
    %59 = stablehlo.dot_general %56, %58, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<128x384xf32>, tensor<384x384xf32>) -> tensor<128x384xf32>
    %60 = stablehlo.add %6, %59 : tensor<128x384xf32>
    %61 = stablehlo.slice %arg2 [0:1, 0:384] : (tensor<4x384xf32>) -> tensor<1x384xf32>
    %62 = stablehlo.reshape %61 : (tensor<1x384xf32>) -> tensor<384xf32>
    %cst_11 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %63 = stablehlo.reduce(%60 init: %cst_11) applies stablehlo.add across dimensions = [1] : (tensor<128x384xf32>, tensor<f32>) -> tensor<128xf32>
    %64 = stablehlo.broadcast_in_dim %63, dims = [0] : (tensor<128xf32>) -> tensor<128x1xf32>
    %cst_12 = stablehlo.constant dense<3.840000e+02> : tensor<f32>
    %65 = stablehlo.broadcast_in_dim %cst_12, dims = [] : (tensor<f32>) -> tensor<128x1xf32>
    %66 = stablehlo.divide %64, %65 : tensor<128x1xf32>
    %67 = stablehlo.broadcast_in_dim %66, dims = [0, 1] : (tensor<128x1xf32>) -> tensor<128x384xf32>
    %68 = stablehlo.subtract %60, %67 : tensor<128x384xf32>
    %69 = stablehlo.multiply %68, %68 : tensor<128x384xf32>
    %cst_13 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %70 = stablehlo.reduce(%69 init: %cst_13) applies stablehlo.add across dimensions = [1] : (tensor<128x384xf32>, tensor<f32>) -> tensor<128xf32>
    %71 = stablehlo.broadcast_in_dim %70, dims = [0] : (tensor<128xf32>) -> tensor<128x1xf32>
    %cst_14 = stablehlo.constant dense<3.840000e+02> : tensor<f32>
    %72 = stablehlo.broadcast_in_dim %cst_14, dims = [] : (tensor<f32>) -> tensor<128x1xf32>
    %73 = stablehlo.divide %71, %72 : tensor<128x1xf32>
    %cst_15 = stablehlo.constant dense<9.99999974E-6> : tensor<f32>
    %74 = stablehlo.broadcast_in_dim %cst_15, dims = [] : (tensor<f32>) -> tensor<128x1xf32>
    %75 = stablehlo.add %73, %74 : tensor<128x1xf32>
    %76 = stablehlo.rsqrt %75 : tensor<128x1xf32>
    %77 = stablehlo.broadcast_in_dim %76, dims = [0, 1] : (tensor<128x1xf32>) -> tensor<128x384xf32>
    %78 = stablehlo.multiply %68, %77 : tensor<128x384xf32>
    %79 = stablehlo.broadcast_in_dim %62, dims = [1] : (tensor<384xf32>) -> tensor<1x384xf32>
    %80 = stablehlo.broadcast_in_dim %79, dims = [0, 1] : (tensor<1x384xf32>) -> tensor<128x384xf32>
    %81 = stablehlo.multiply %78, %80 : tensor<128x384xf32>
    %82 = stablehlo.slice %arg5 [0:1, 0:384, 0:1536] : (tensor<4x384x1536xf32>) -> tensor<1x384x1536xf32>
    %83 = stablehlo.reshape %82 : (tensor<1x384x1536xf32>) -> tensor<384x1536xf32>
    %84 = stablehlo.dot_general %81, %83, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<128x384xf32>, tensor<384x1536xf32>) -> tensor<128x1536xf32>
    %85 = stablehlo.multiply %84, %84 : tensor<128x1536xf32>
    %86 = stablehlo.multiply %85, %84 : tensor<128x1536xf32>
    %cst_16 = stablehlo.constant dense<4.471500e-02> : tensor<f32>
    %87 = stablehlo.broadcast_in_dim %cst_16, dims = [] : (tensor<f32>) -> tensor<128x1536xf32>
    %88 = stablehlo.multiply %87, %86 : tensor<128x1536xf32>
    %89 = stablehlo.add %84, %88 : tensor<128x1536xf32>
    %cst_17 = stablehlo.constant dense<0.797884583> : tensor<f32>
    %90 = stablehlo.broadcast_in_dim %cst_17, dims = [] : (tensor<f32>) -> tensor<128x1536xf32>
    %91 = stablehlo.multiply %90, %89 : tensor<128x1536xf32>
    %92 = stablehlo.tanh %91 : tensor<128x1536xf32>
    %cst_18 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %93 = stablehlo.broadcast_in_dim %cst_18, dims = [] : (tensor<f32>) -> tensor<128x1536xf32>
    %94 = stablehlo.add %93, %92 : tensor<128x1536xf32>
    %cst_19 = stablehlo.constant dense<5.000000e-01> : tensor<f32>
    %95 = stablehlo.broadcast_in_dim %cst_19, dims = [] : (tensor<f32>) -> tensor<128x1536xf32>
    %96 = stablehlo.multiply %95, %94 : tensor<128x1536xf32>
    %97 = stablehlo.multiply %84, %96 : tensor<128x1536xf32>
    %98 = stablehlo.slice %arg6 [0:1, 0:1536, 0:384] : (tensor<4x1536x384xf32>) -> tensor<1x1536x384xf32>
    %99 = stablehlo.reshape %98 : (tensor<1x1536x384xf32>) -> tensor<1536x384xf32>
    %100 = stablehlo.dot_general %97, %99, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<128x1536xf32>, tensor<1536x384xf32>) -> tensor<128x384xf32>
    %101 = stablehlo.add %60, %100 : tensor<128x384xf32>
    %102 = stablehlo.slice %arg2 [1:2, 0:384] : (tensor<4x384xf32>) -> tensor<1x384xf32>
    %103 = stablehlo.reshape %102 : (tensor<1x384xf32>) -> tensor<384xf32>
    %cst_20 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %104 = stablehlo.reduce(%101 init: %cst_20) applies stablehlo.add across dimensions = [1] : (tensor<128x384xf32>, tensor<f32>) -> tensor<128xf32>
    %105 = stablehlo.broadcast_in_dim %104, dims = [0] : (tensor<128xf32>) -> tensor<128x1xf32>
    %cst_21 = stablehlo.constant dense<3.840000e+02> : tensor<f32>
    %106 = stablehlo.broadcast_in_dim %cst_21, dims = [] : (tensor<f32>) -> tensor<128x1xf32>
    %107 = stablehlo.divide %105, %106 : tensor<128x1xf32>
    %108 = stablehlo.broadcast_in_dim %107, dims = [0, 1] : (tensor<128x1xf32>) -> tensor<128x384xf32>
    %109 = stablehlo.subtract %101, %108 : tensor<128x384xf32>
    %110 = stablehlo.multiply %109, %109 : tensor<128x384xf32>
    %cst_22 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %111 = stablehlo.reduce(%110 init: %cst_22) applies stablehlo.add across dimensions = [1] : (tensor<128x384xf32>, tensor<f32>) -> tensor<128xf32>
    %112 = stablehlo.broadcast_in_dim %111, dims = [0] : (tensor<128xf32>) -> tensor<128x1xf32>
    %cst_23 = stablehlo.constant dense<3.840000e+02> : tensor<f32>
    %113 = stablehlo.broadcast_in_dim %cst_23, dims = [] : (tensor<f32>) -> tensor<128x1xf32>
    %114 = stablehlo.divide %112, %113 : tensor<128x1xf32>
    %cst_24 = stablehlo.constant dense<9.99999974E-6> : tensor<f32>
    %115 = stablehlo.broadcast_in_dim %cst_24, dims = [] : (tensor<f32>) -> tensor<128x1xf32>
    %116 = stablehlo.add %114, %115 : tensor<128x1xf32>
    %117 = stablehlo.rsqrt %116 : tensor<128x1xf32>
    %118 = stablehlo.broadcast_in_dim %117, dims = [0, 1] : (tensor<128x1xf32>) -> tensor<128x384xf32>
    %119 = stablehlo.multiply %109, %118 : tensor<128x384xf32>
    %120 = stablehlo.broadcast_in_dim %103, dims = [1] : (tensor<384xf32>) -> tensor<1x384xf32>
    %121 = stablehlo.broadcast_in_dim %120, dims = [0, 1] : (tensor<1x384xf32>) -> tensor<128x384xf32>
    %122 = stablehlo.multiply %119, %121 : tensor<128x384xf32>
    %123 = stablehlo.slice %arg3 [1:2, 0:384, 0:1152] : (tensor<4x384x1152xf32>) -> tensor<1x384x1152xf32>
    %124 = stablehlo.reshape %123 : (tensor<1x384x1152xf32>) -> tensor<384x1152xf32>
    %125 = stablehlo.dot_general %122, %124, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<128x384xf32>, tensor<384x1152xf32>) -> tensor<128x1152xf32>
    %126 = stablehlo.slice %125 [0:128, 0:384] : (tensor<128x1152xf32>) -> tensor<128x384xf32>
    %127 = stablehlo.slice %125 [0:128, 384:768] : (tensor<128x1152xf32>) -> tensor<128x384xf32>
    %128 = stablehlo.slice %125 [0:128, 768:1152] : (tensor<128x1152xf32>) -> tensor<128x384xf32>
    %129 = stablehlo.reshape %126 : (tensor<128x384xf32>) -> tensor<128x6x64xf32>
    %130 = stablehlo.reshape %127 : (tensor<128x384xf32>) -> tensor<128x6x64xf32>
    %131 = stablehlo.reshape %128 : (tensor<128x384xf32>) -> tensor<128x6x64xf32>
    %132 = stablehlo.dot_general %129, %130, batching_dims = [1] x [1], contracting_dims = [2] x [2], precision = [DEFAULT, DEFAULT] : (tensor<128x6x64xf32>, tensor<128x6x64xf32>) -> tensor<6x128x128xf32>
    %cst_25 = stablehlo.constant dense<1.250000e-01> : tensor<f32>
    %133 = stablehlo.broadcast_in_dim %cst_25, dims = [] : (tensor<f32>) -> tensor<6x128x128xf32>
    %134 = stablehlo.multiply %132, %133 : tensor<6x128x128xf32>
    %c_26 = stablehlo.constant dense<true> : tensor<i1>
    %135 = stablehlo.broadcast_in_dim %c_26, dims = [] : (tensor<i1>) -> tensor<128x128xi1>
    %136 = call @tril(%135) : (tensor<128x128xi1>) -> tensor<128x128xi1>
    %cst_27 = stablehlo.constant dense<-1.000000e+09> : tensor<f32>
    %137 = call @_where(%136, %134, %cst_27) : (tensor<128x128xi1>, tensor<6x128x128xf32>, tensor<f32>) -> tensor<6x128x128xf32>
    %cst_28 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %138 = stablehlo.reduce(%137 init: %cst_28) applies stablehlo.maximum across dimensions = [2] : (tensor<6x128x128xf32>, tensor<f32>) -> tensor<6x128xf32>
    %cst_29 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %139 = stablehlo.broadcast_in_dim %cst_29, dims = [] : (tensor<f32>) -> tensor<6x128xf32>
    %140 = stablehlo.maximum %139, %138 : tensor<6x128xf32>
    %141 = stablehlo.broadcast_in_dim %140, dims = [0, 1] : (tensor<6x128xf32>) -> tensor<6x128x1xf32>
    %142 = stablehlo.broadcast_in_dim %141, dims = [0, 1, 2] : (tensor<6x128x1xf32>) -> tensor<6x128x128xf32>
    %143 = stablehlo.subtract %137, %142 : tensor<6x128x128xf32>
    %144 = stablehlo.exponential %143 : tensor<6x128x128xf32>
    %cst_30 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %145 = stablehlo.reduce(%144 init: %cst_30) applies stablehlo.add across dimensions = [2] : (tensor<6x128x128xf32>, tensor<f32>) -> tensor<6x128xf32>
    %146 = stablehlo.broadcast_in_dim %145, dims = [0, 1] : (tensor<6x128xf32>) -> tensor<6x128x1xf32>
    %147 = stablehlo.broadcast_in_dim %146, dims = [0, 1, 2] : (tensor<6x128x1xf32>) -> tensor<6x128x128xf32>
    %148 = stablehlo.divide %144, %147 : tensor<6x128x128xf32>
    %149 = stablehlo.dot_general %131, %148, batching_dims = [1] x [0], contracting_dims = [0] x [2], precision = [DEFAULT, DEFAULT] : (tensor<128x6x64xf32>, tensor<6x128x128xf32>) -> tensor<6x64x128xf32>
    %150 = stablehlo.transpose %149, dims = [2, 0, 1] : (tensor<6x64x128xf32>) -> tensor<128x6x64xf32>
    %151 = stablehlo.reshape %150 : (tensor<128x6x64xf32>) -> tensor<128x384xf32>
    %152 = stablehlo.slice %arg4 [1:2, 0:384, 0:384] : (tensor<4x384x384xf32>) -> tensor<1x384x384xf32>
    %153 = stablehlo.reshape %152 : (tensor<1x384x384xf32>) -> tensor<384x384xf32>
    %154 = stablehlo.dot_general %151, %153, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<128x384xf32>, tensor<384x384xf32>) -> tensor<128x384xf32>
    %155 = stablehlo.add %101, %154 : tensor<128x384xf32>
    %156 = stablehlo.slice %arg2 [1:2, 0:384] : (tensor<4x384xf32>) -> tensor<1x384xf32>
    %157 = stablehlo.reshape %156 : (tensor<1x384xf32>) -> tensor<384xf32>
    %cst_31 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %158 = stablehlo.reduce(%155 init: %cst_31) applies stablehlo.add across dimensions = [1] : (tensor<128x384xf32>, tensor<f32>) -> tensor<128xf32>
    %159 = stablehlo.broadcast_in_dim %158, dims = [0] : (tensor<128xf32>) -> tensor<128x1xf32>
    %cst_32 = stablehlo.constant dense<3.840000e+02> : tensor<f32>
    %160 = stablehlo.broadcast_in_dim %cst_32, dims = [] : (tensor<f32>) -> tensor<128x1xf32>
    %161 = stablehlo.divide %159, %160 : tensor<128x1xf32>
    %162 = stablehlo.broadcast_in_dim %161, dims = [0, 1] : (tensor<128x1xf32>) -> tensor<128x384xf32>
    %163 = stablehlo.subtract %155, %162 : tensor<128x384xf32>
    %164 = stablehlo.multiply %163, %163 : tensor<128x384xf32>
    %cst_33 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %165 = stablehlo.reduce(%164 init: %cst_33) applies stablehlo.add across dimensions = [1] : (tensor<128x384xf32>, tensor<f32>) -> tensor<128xf32>
    %166 = stablehlo.broadcast_in_dim %165, dims = [0] : (tensor<128xf32>) -> tensor<128x1xf32>
    %cst_34 = stablehlo.constant dense<3.840000e+02> : tensor<f32>
    %167 = stablehlo.broadcast_in_dim %cst_34, dims = [] : (tensor<f32>) -> tensor<128x1xf32>
    %168 = stablehlo.divide %166, %167 : tensor<128x1xf32>
    %cst_35 = stablehlo.constant dense<9.99999974E-6> : tensor<f32>
    %169 = stablehlo.broadcast_in_dim %cst_35, dims = [] : (tensor<f32>) -> tensor<128x1xf32>
    %170 = stablehlo.add %168, %169 : tensor<128x1xf32>
    %171 = stablehlo.rsqrt %170 : tensor<128x1xf32>
    %172 = stablehlo.broadcast_in_dim %171, dims = [0, 1] : (tensor<128x1xf32>) -> tensor<128x384xf32>
    %173 = stablehlo.multiply %163, %172 : tensor<128x384xf32>
    %174 = stablehlo.broadcast_in_dim %157, dims = [1] : (tensor<384xf32>) -> tensor<1x384xf32>
    %175 = stablehlo.broadcast_in_dim %174, dims = [0, 1] : (tensor<1x384xf32>) -> tensor<128x384xf32>
    %176 = stablehlo.multiply %173, %175 : tensor<128x384xf32>
    %177 = stablehlo.slice %arg5 [1:2, 0:384, 0:1536] : (tensor<4x384x1536xf32>) -> tensor<1x384x1536xf32>
    %178 = stablehlo.reshape %177 : (tensor<1x384x1536xf32>) -> tensor<384x1536xf32>
    %179 = stablehlo.dot_general %176, %178, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<128x384xf32>, tensor<384x1536xf32>) -> tensor<128x1536xf32>
    %180 = stablehlo.multiply %179, %179 : tensor<128x1536xf32>
    %181 = stablehlo.multiply %180, %179 : tensor<128x1536xf32>
    %cst_36 = stablehlo.constant dense<4.471500e-02> : tensor<f32>
    %182 = stablehlo.broadcast_in_dim %cst_36, dims = [] : (tensor<f32>) -> tensor<128x1536xf32>
    %183 = stablehlo.multiply %182, %181 : tensor<128x1536xf32>
    %184 = stablehlo.add %179, %183 : tensor<128x1536xf32>
    %cst_37 = stablehlo.constant dense<0.797884583> : tensor<f32>
    %185 = stablehlo.broadcast_in_dim %cst_37, dims = [] : (tensor<f32>) -> tensor<128x1536xf32>
    %186 = stablehlo.multiply %185, %184 : tensor<128x1536xf32>
    %187 = stablehlo.tanh %186 : tensor<128x1536xf32>
    %cst_38 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %188 = stablehlo.broadcast_in_dim %cst_38, dims = [] : (tensor<f32>) -> tensor<128x1536xf32>
    %189 = stablehlo.add %188, %187 : tensor<128x1536xf32>
    %cst_39 = stablehlo.constant dense<5.000000e-01> : tensor<f32>
    %190 = stablehlo.broadcast_in_dim %cst_39, dims = [] : (tensor<f32>) -> tensor<128x1536xf32>
    %191 = stablehlo.multiply %190, %189 : tensor<128x1536xf32>
    %192 = stablehlo.multiply %179, %191 : tensor<128x1536xf32>
    %193 = stablehlo.slice %arg6 [1:2, 0:1536, 0:384] : (tensor<4x1536x384xf32>) -> tensor<1x1536x384xf32>
    %194 = stablehlo.reshape %193 : (tensor<1x1536x384xf32>) -> tensor<1536x384xf32>
    %195 = stablehlo.dot_general %192, %194, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<128x1536xf32>, tensor<1536x384xf32>) -> tensor<128x384xf32>
    %196 = stablehlo.add %155, %195 : tensor<128x384xf32>
    %197 = stablehlo.slice %arg2 [2:3, 0:384] : (tensor<4x384xf32>) -> tensor<1x384xf32>
    %198 = stablehlo.reshape %197 : (tensor<1x384xf32>) -> tensor<384xf32>
    %cst_40 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %199 = stablehlo.reduce(%196 init: %cst_40) applies stablehlo.add across dimensions = [1] : (tensor<128x384xf32>, tensor<f32>) -> tensor<128xf32>
    %200 = stablehlo.broadcast_in_dim %199, dims = [0] : (tensor<128xf32>) -> tensor<128x1xf32>
    %cst_41 = stablehlo.constant dense<3.840000e+02> : tensor<f32>
    %201 = stablehlo.broadcast_in_dim %cst_41, dims = [] : (tensor<f32>) -> tensor<128x1xf32>
    %202 = stablehlo.divide %200, %201 : tensor<128x1xf32>
    %203 = stablehlo.broadcast_in_dim %202, dims = [0, 1] : (tensor<128x1xf32>) -> tensor<128x384xf32>
    %204 = stablehlo.subtract %196, %203 : tensor<128x384xf32>
    %205 = stablehlo.multiply %204, %204 : tensor<128x384xf32>
    %cst_42 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %206 = stablehlo.reduce(%205 init: %cst_42) applies stablehlo.add across dimensions = [1] : (tensor<128x384xf32>, tensor<f32>) -> tensor<128xf32>
    %207 = stablehlo.broadcast_in_dim %206, dims = [0] : (tensor<128xf32>) -> tensor<128x1xf32>
    %cst_43 = stablehlo.constant dense<3.840000e+02> : tensor<f32>
    %208 = stablehlo.broadcast_in_dim %cst_43, dims = [] : (tensor<f32>) -> tensor<128x1xf32>
    %209 = stablehlo.divide %207, %208 : tensor<128x1xf32>
    %cst_44 = stablehlo.constant dense<9.99999974E-6> : tensor<f32>
    %210 = stablehlo.broadcast_in_dim %cst_44, dims = [] : (tensor<f32>) -> tensor<128x1xf32>
    %211 = stablehlo.add %209, %210 : tensor<128x1xf32>
    %212 = stablehlo.rsqrt %211 : tensor<128x1xf32>
    %213 = stablehlo.broadcast_in_dim %212, dims = [0, 1] : (tensor<128x1xf32>) -> tensor<128x384xf32>
    %214 = stablehlo.multiply %204, %213 : tensor<128x384xf32>
    %215 = stablehlo.broadcast_in_dim %198, dims = [1] : (tensor<384xf32>) -> tensor<1x384xf32>
    %216 = stablehlo.broadcast_in_dim %215, dims = [0, 1] : (tensor<1x384xf32>) -> tensor<128x384xf32>
    %217 = stablehlo.multiply %214, %216 : tensor<128x384xf32>
    %218 = stablehlo.slice %arg3 [2:3, 0:384, 0:1152] : (tensor<4x384x1152xf32>) -> tensor<1x384x1152xf32>
    %219 = stablehlo.reshape %218 : (tensor<1x384x1152xf32>) -> tensor<384x1152xf32>
    %220 = stablehlo.dot_general %217, %219, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<128x384xf32>, tensor<384x1152xf32>) -> tensor<128x1152xf32>
    %221 = stablehlo.slice %220 [0:128, 0:384] : (tensor<128x1152xf32>) -> tensor<128x384xf32>
    %222 = stablehlo.slice %220 [0:128, 384:768] : (tensor<128x1152xf32>) -> tensor<128x384xf32>
    %223 = stablehlo.slice %220 [0:128, 768:1152] : (tensor<128x1152xf32>) -> tensor<128x384xf32>
    %224 = stablehlo.reshape %221 : (tensor<128x384xf32>) -> tensor<128x6x64xf32>
    %225 = stablehlo.reshape %222 : (tensor<128x384xf32>) -> tensor<128x6x64xf32>
    %226 = stablehlo.reshape %223 : (tensor<128x384xf32>) -> tensor<128x6x64xf32>
    %227 = stablehlo.dot_general %224, %225, batching_dims = [1] x [1], contracting_dims = [2] x [2], precision = [DEFAULT, DEFAULT] : (tensor<128x6x64xf32>, tensor<128x6x64xf32>) -> tensor<6x128x128xf32>
    %cst_45 = stablehlo.constant dense<1.250000e-01> : tensor<f32>
    %228 = stablehlo.broadcast_in_dim %cst_45, dims = [] : (tensor<f32>) -> tensor<6x128x128xf32>
    %229 = stablehlo.multiply %227, %228 : tensor<6x128x128xf32>
    %c_46 = stablehlo.constant dense<true> : tensor<i1>
    %230 = stablehlo.broadcast_in_dim %c_46, dims = [] : (tensor<i1>) -> tensor<128x128xi1>
    %231 = call @tril(%230) : (tensor<128x128xi1>) -> tensor<128x128xi1>
    %cst_47 = stablehlo.constant dense<-1.000000e+09> : tensor<f32>
    %232 = call @_where(%231, %229, %cst_47) : (tensor<128x128xi1>, tensor<6x128x128xf32>, tensor<f32>) -> tensor<6x128x128xf32>
    %cst_48 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %233 = stablehlo.reduce(%232 init: %cst_48) applies stablehlo.maximum across dimensions = [2] : (tensor<6x128x128xf32>, tensor<f32>) -> tensor<6x128xf32>
    %cst_49 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %234 = stablehlo.broadcast_in_dim %cst_49, dims = [] : (tensor<f32>) -> tensor<6x128xf32>
    %235 = stablehlo.maximum %234, %233 : tensor<6x128xf32>
    %236 = stablehlo.broadcast_in_dim %235, dims = [0, 1] : (tensor<6x128xf32>) -> tensor<6x128x1xf32>
    %237 = stablehlo.broadcast_in_dim %236, dims = [0, 1, 2] : (tensor<6x128x1xf32>) -> tensor<6x128x128xf32>
    %238 = stablehlo.subtract %232, %237 : tensor<6x128x128xf32>
    %239 = stablehlo.exponential %238 : tensor<6x128x128xf32>
    %cst_50 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %240 = stablehlo.reduce(%239 init: %cst_50) applies stablehlo.add across dimensions = [2] : (tensor<6x128x128xf32>, tensor<f32>) -> tensor<6x128xf32>
    %241 = stablehlo.broadcast_in_dim %240, dims = [0, 1] : (tensor<6x128xf32>) -> tensor<6x128x1xf32>
    %242 = stablehlo.broadcast_in_dim %241, dims = [0, 1, 2] : (tensor<6x128x1xf32>) -> tensor<6x128x128xf32>
    %243 = stablehlo.divide %239, %242 : tensor<6x128x128xf32>
    %244 = stablehlo.dot_general %226, %243, batching_dims = [1] x [0], contracting_dims = [0] x [2], precision = [DEFAULT, DEFAULT] : (tensor<128x6x64xf32>, tensor<6x128x128xf32>) -> tensor<6x64x128xf32>
    %245 = stablehlo.transpose %244, dims = [2, 0, 1] : (tensor<6x64x128xf32>) -> tensor<128x6x64xf32>
    %246 = stablehlo.reshape %245 : (tensor<128x6x64xf32>) -> tensor<128x384xf32>
    %247 = stablehlo.slice %arg4 [2:3, 0:384, 0:384] : (tensor<4x384x384xf32>) -> tensor<1x384x384xf32>
    %248 = stablehlo.reshape %247 : (tensor<1x384x384xf32>) -> tensor<384x384xf32>
    %249 = stablehlo.dot_general %246, %248, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<128x384xf32>, tensor<384x384xf32>) -> tensor<128x384xf32>
    %250 = stablehlo.add %196, %249 : tensor<128x384xf32>
    %251 = stablehlo.slice %arg2 [2:3, 0:384] : (tensor<4x384xf32>) -> tensor<1x384xf32>
    %252 = stablehlo.reshape %251 : (tensor<1x384xf32>) -> tensor<384xf32>
    %cst_51 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %253 = stablehlo.reduce(%250 init: %cst_51) applies stablehlo.add across dimensions = [1] : (tensor<128x384xf32>, tensor<f32>) -> tensor<128xf32>
    %254 = stablehlo.broadcast_in_dim %253, dims = [0] : (tensor<128xf32>) -> tensor<128x1xf32>
    %cst_52 = stablehlo.constant dense<3.840000e+02> : tensor<f32>
    %255 = stablehlo.broadcast_in_dim %cst_52, dims = [] : (tensor<f32>) -> tensor<128x1xf32>
    %256 = stablehlo.divide %254, %255 : tensor<128x1xf32>
    %257 = stablehlo.broadcast_in_dim %256, dims = [0, 1] : (tensor<128x1xf32>) -> tensor<128x384xf32>
    %258 = stablehlo.subtract %250, %257 : tensor<128x384xf32>
    %259 = stablehlo.multiply %258, %258 : tensor<128x384xf32>
    %cst_53 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %260 = stablehlo.reduce(%259 init: %cst_53) applies stablehlo.add across dimensions = [1] : (tensor<128x384xf32>, tensor<f32>) -> tensor<128xf32>
    %261 = stablehlo.broadcast_in_dim %260, dims = [0] : (tensor<128xf32>) -> tensor<128x1xf32>
    %cst_54 = stablehlo.constant dense<3.840000e+02> : tensor<f32>
    %262 = stablehlo.broadcast_in_dim %cst_54, dims = [] : (tensor<f32>) -> tensor<128x1xf32>
    %263 = stablehlo.divide %261, %262 : tensor<128x1xf32>
    %cst_55 = stablehlo.constant dense<9.99999974E-6> : tensor<f32>
    %264 = stablehlo.broadcast_in_dim %cst_55, dims = [] : (tensor<f32>) -> tensor<128x1xf32>
    %265 = stablehlo.add %263, %264 : tensor<128x1xf32>
    %266 = stablehlo.rsqrt %265 : tensor<128x1xf32>
    %267 = stablehlo.broadcast_in_dim %266, dims = [0, 1] : (tensor<128x1xf32>) -> tensor<128x384xf32>
    %268 = stablehlo.multiply %258, %267 : tensor<128x384xf32>
    %269 = stablehlo.broadcast_in_dim %252, dims = [1] : (tensor<384xf32>) -> tensor<1x384xf32>
    %270 = stablehlo.broadcast_in_dim %269, dims = [0, 1] : (tensor<1x384xf32>) -> tensor<128x384xf32>
    %271 = stablehlo.multiply %268, %270 : tensor<128x384xf32>
    %272 = stablehlo.slice %arg5 [2:3, 0:384, 0:1536] : (tensor<4x384x1536xf32>) -> tensor<1x384x1536xf32>
    %273 = stablehlo.reshape %272 : (tensor<1x384x1536xf32>) -> tensor<384x1536xf32>
    %274 = stablehlo.dot_general %271, %273, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<128x384xf32>, tensor<384x1536xf32>) -> tensor<128x1536xf32>
    %275 = stablehlo.multiply %274, %274 : tensor<128x1536xf32>
    %276 = stablehlo.multiply %275, %274 : tensor<128x1536xf32>
    %cst_56 = stablehlo.constant dense<4.471500e-02> : tensor<f32>
    %277 = stablehlo.broadcast_in_dim %cst_56, dims = [] : (tensor<f32>) -> tensor<128x1536xf32>
    %278 = stablehlo.multiply %277, %276 : tensor<128x1536xf32>
    %279 = stablehlo.add %274, %278 : tensor<128x1536xf32>
    %cst_57 = stablehlo.constant dense<0.797884583> : tensor<f32>
    %280 = stablehlo.broadcast_in_dim %cst_57, dims = [] : (tensor<f32>) -> tensor<128x1536xf32>
    %281 = stablehlo.multiply %280, %279 : tensor<128x1536xf32>
    %282 = stablehlo.tanh %281 : tensor<128x1536xf32>
    %cst_58 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %283 = stablehlo.broadcast_in_dim %cst_58, dims = [] : (tensor<f32>) -> tensor<128x1536xf32>
    %284 = stablehlo.add %283, %282 : tensor<128x1536xf32>
    %cst_59 = stablehlo.constant dense<5.000000e-01> : tensor<f32>
    %285 = stablehlo.broadcast_in_dim %cst_59, dims = [] : (tensor<f32>) -> tensor<128x1536xf32>
    %286 = stablehlo.multiply %285, %284 : tensor<128x1536xf32>
    %287 = stablehlo.multiply %274, %286 : tensor<128x1536xf32>
    %288 = stablehlo.slice %arg6 [2:3, 0:1536, 0:384] : (tensor<4x1536x384xf32>) -> tensor<1x1536x384xf32>
    %289 = stablehlo.reshape %288 : (tensor<1x1536x384xf32>) -> tensor<1536x384xf32>
    %290 = stablehlo.dot_general %287, %289, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<128x1536xf32>, tensor<1536x384xf32>) -> tensor<128x384xf32>
    %291 = stablehlo.add %250, %290 : tensor<128x384xf32>
    %292 = stablehlo.slice %arg2 [3:4, 0:384] : (tensor<4x384xf32>) -> tensor<1x384xf32>
    %293 = stablehlo.reshape %292 : (tensor<1x384xf32>) -> tensor<384xf32>
    %cst_60 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %294 = stablehlo.reduce(%291 init: %cst_60) applies stablehlo.add across dimensions = [1] : (tensor<128x384xf32>, tensor<f32>) -> tensor<128xf32>
    %295 = stablehlo.broadcast_in_dim %294, dims = [0] : (tensor<128xf32>) -> tensor<128x1xf32>
    %cst_61 = stablehlo.constant dense<3.840000e+02> : tensor<f32>
    %296 = stablehlo.broadcast_in_dim %cst_61, dims = [] : (tensor<f32>) -> tensor<128x1xf32>
    %297 = stablehlo.divide %295, %296 : tensor<128x1xf32>
    %298 = stablehlo.broadcast_in_dim %297, dims = [0, 1] : (tensor<128x1xf32>) -> tensor<128x384xf32>
    %299 = stablehlo.subtract %291, %298 : tensor<128x384xf32>
    %300 = stablehlo.multiply %299, %299 : tensor<128x384xf32>
    %cst_62 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %301 = stablehlo.reduce(%300 init: %cst_62) applies stablehlo.add across dimensions = [1] : (tensor<128x384xf32>, tensor<f32>) -> tensor<128xf32>
    %302 = stablehlo.broadcast_in_dim %301, dims = [0] : (tensor<128xf32>) -> tensor<128x1xf32>
    %cst_63 = stablehlo.constant dense<3.840000e+02> : tensor<f32>
    %303 = stablehlo.broadcast_in_dim %cst_63, dims = [] : (tensor<f32>) -> tensor<128x1xf32>
    %304 = stablehlo.divide %302, %303 : tensor<128x1xf32>
    %cst_64 = stablehlo.constant dense<9.99999974E-6> : tensor<f32>
    %305 = stablehlo.broadcast_in_dim %cst_64, dims = [] : (tensor<f32>) -> tensor<128x1xf32>
    %306 = stablehlo.add %304, %305 : tensor<128x1xf32>
    %307 = stablehlo.rsqrt %306 : tensor<128x1xf32>
    %308 = stablehlo.broadcast_in_dim %307, dims = [0, 1] : (tensor<128x1xf32>) -> tensor<128x384xf32>
    %309 = stablehlo.multiply %299, %308 : tensor<128x384xf32>
    %310 = stablehlo.broadcast_in_dim %293, dims = [1] : (tensor<384xf32>) -> tensor<1x384xf32>
    %311 = stablehlo.broadcast_in_dim %310, dims = [0, 1] : (tensor<1x384xf32>) -> tensor<128x384xf32>
    %312 = stablehlo.multiply %309, %311 : tensor<128x384xf32>
    %313 = stablehlo.slice %arg3 [3:4, 0:384, 0:1152] : (tensor<4x384x1152xf32>) -> tensor<1x384x1152xf32>
    %314 = stablehlo.reshape %313 : (tensor<1x384x1152xf32>) -> tensor<384x1152xf32>
    %315 = stablehlo.dot_general %312, %314, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<128x384xf32>, tensor<384x1152xf32>) -> tensor<128x1152xf32>
    %316 = stablehlo.slice %315 [0:128, 0:384] : (tensor<128x1152xf32>) -> tensor<128x384xf32>
    %317 = stablehlo.slice %315 [0:128, 384:768] : (tensor<128x1152xf32>) -> tensor<128x384xf32>
    %318 = stablehlo.slice %315 [0:128, 768:1152] : (tensor<128x1152xf32>) -> tensor<128x384xf32>
    %319 = stablehlo.reshape %316 : (tensor<128x384xf32>) -> tensor<128x6x64xf32>
    %320 = stablehlo.reshape %317 : (tensor<128x384xf32>) -> tensor<128x6x64xf32>
    %321 = stablehlo.reshape %318 : (tensor<128x384xf32>) -> tensor<128x6x64xf32>
    %322 = stablehlo.dot_general %319, %320, batching_dims = [1] x [1], contracting_dims = [2] x [2], precision = [DEFAULT, DEFAULT] : (tensor<128x6x64xf32>, tensor<128x6x64xf32>) -> tensor<6x128x128xf32>
    %cst_65 = stablehlo.constant dense<1.250000e-01> : tensor<f32>
    %323 = stablehlo.broadcast_in_dim %cst_65, dims = [] : (tensor<f32>) -> tensor<6x128x128xf32>
    %324 = stablehlo.multiply %322, %323 : tensor<6x128x128xf32>
    %c_66 = stablehlo.constant dense<true> : tensor<i1>
    %325 = stablehlo.broadcast_in_dim %c_66, dims = [] : (tensor<i1>) -> tensor<128x128xi1>
    %326 = call @tril(%325) : (tensor<128x128xi1>) -> tensor<128x128xi1>
    %cst_67 = stablehlo.constant dense<-1.000000e+09> : tensor<f32>
    %327 = call @_where(%326, %324, %cst_67) : (tensor<128x128xi1>, tensor<6x128x128xf32>, tensor<f32>) -> tensor<6x128x128xf32>
    %cst_68 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %328 = stablehlo.reduce(%327 init: %cst_68) applies stablehlo.maximum across dimensions = [2] : (tensor<6x128x128xf32>, tensor<f32>) -> tensor<6x128xf32>
    %cst_69 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %329 = stablehlo.broadcast_in_dim %cst_69, dims = [] : (tensor<f32>) -> tensor<6x128xf32>
    %330 = stablehlo.maximum %329, %328 : tensor<6x128xf32>
    %331 = stablehlo.broadcast_in_dim %330, dims = [0, 1] : (tensor<6x128xf32>) -> tensor<6x128x1xf32>
    %332 = stablehlo.broadcast_in_dim %331, dims = [0, 1, 2] : (tensor<6x128x1xf32>) -> tensor<6x128x128xf32>
    %333 = stablehlo.subtract %327, %332 : tensor<6x128x128xf32>
    %334 = stablehlo.exponential %333 : tensor<6x128x128xf32>
    %cst_70 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %335 = stablehlo.reduce(%334 init: %cst_70) applies stablehlo.add across dimensions = [2] : (tensor<6x128x128xf32>, tensor<f32>) -> tensor<6x128xf32>
    %336 = stablehlo.broadcast_in_dim %335, dims = [0, 1] : (tensor<6x128xf32>) -> tensor<6x128x1xf32>
    %337 = stablehlo.broadcast_in_dim %336, dims = [0, 1, 2] : (tensor<6x128x1xf32>) -> tensor<6x128x128xf32>
    %338 = stablehlo.divide %334, %337 : tensor<6x128x128xf32>
    %339 = stablehlo.dot_general %321, %338, batching_dims = [1] x [0], contracting_dims = [0] x [2], precision = [DEFAULT, DEFAULT] : (tensor<128x6x64xf32>, tensor<6x128x128xf32>) -> tensor<6x64x128xf32>
    %340 = stablehlo.transpose %339, dims = [2, 0, 1] : (tensor<6x64x128xf32>) -> tensor<128x6x64xf32>
    %341 = stablehlo.reshape %340 : (tensor<128x6x64xf32>) -> tensor<128x384xf32>
    %342 = stablehlo.slice %arg4 [3:4, 0:384, 0:384] : (tensor<4x384x384xf32>) -> tensor<1x384x384xf32>
    %343 = stablehlo.reshape %342 : (tensor<1x384x384xf32>) -> tensor<384x384xf32>
    %344 = stablehlo.dot_general %341, %343, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<128x384xf32>, tensor<384x384xf32>) -> tensor<128x384xf32>
    %345 = stablehlo.add %291, %344 : tensor<128x384xf32>
    %346 = stablehlo.slice %arg2 [3:4, 0:384] : (tensor<4x384xf32>) -> tensor<1x384xf32>
    %347 = stablehlo.reshape %346 : (tensor<1x384xf32>) -> tensor<384xf32>
    %cst_71 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %348 = stablehlo.reduce(%345 init: %cst_71) applies stablehlo.add across dimensions = [1] : (tensor<128x384xf32>, tensor<f32>) -> tensor<128xf32>
    %349 = stablehlo.broadcast_in_dim %348, dims = [0] : (tensor<128xf32>) -> tensor<128x1xf32>
    %cst_72 = stablehlo.constant dense<3.840000e+02> : tensor<f32>
    %350 = stablehlo.broadcast_in_dim %cst_72, dims = [] : (tensor<f32>) -> tensor<128x1xf32>
    %351 = stablehlo.divide %349, %350 : tensor<128x1xf32>
    %352 = stablehlo.broadcast_in_dim %351, dims = [0, 1] : (tensor<128x1xf32>) -> tensor<128x384xf32>
    %353 = stablehlo.subtract %345, %352 : tensor<128x384xf32>
    %354 = stablehlo.multiply %353, %353 : tensor<128x384xf32>
    %cst_73 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %355 = stablehlo.reduce(%354 init: %cst_73) applies stablehlo.add across dimensions = [1] : (tensor<128x384xf32>, tensor<f32>) -> tensor<128xf32>
    %356 = stablehlo.broadcast_in_dim %355, dims = [0] : (tensor<128xf32>) -> tensor<128x1xf32>
    %cst_74 = stablehlo.constant dense<3.840000e+02> : tensor<f32>
    %357 = stablehlo.broadcast_in_dim %cst_74, dims = [] : (tensor<f32>) -> tensor<128x1xf32>
    %358 = stablehlo.divide %356, %357 : tensor<128x1xf32>
    %cst_75 = stablehlo.constant dense<9.99999974E-6> : tensor<f32>
    %359 = stablehlo.broadcast_in_dim %cst_75, dims = [] : (tensor<f32>) -> tensor<128x1xf32>
    %360 = stablehlo.add %358, %359 : tensor<128x1xf32>
    %361 = stablehlo.rsqrt %360 : tensor<128x1xf32>
    %362 = stablehlo.broadcast_in_dim %361, dims = [0, 1] : (tensor<128x1xf32>) -> tensor<128x384xf32>
    %363 = stablehlo.multiply %353, %362 : tensor<128x384xf32>
    %364 = stablehlo.broadcast_in_dim %347, dims = [1] : (tensor<384xf32>) -> tensor<1x384xf32>
    %365 = stablehlo.broadcast_in_dim %364, dims = [0, 1] : (tensor<1x384xf32>) -> tensor<128x384xf32>
    %366 = stablehlo.multiply %363, %365 : tensor<128x384xf32>
    %367 = stablehlo.slice %arg5 [3:4, 0:384, 0:1536] : (tensor<4x384x1536xf32>) -> tensor<1x384x1536xf32>
    %368 = stablehlo.reshape %367 : (tensor<1x384x1536xf32>) -> tensor<384x1536xf32>
    %369 = stablehlo.dot_general %366, %368, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<128x384xf32>, tensor<384x1536xf32>) -> tensor<128x1536xf32>
    %370 = stablehlo.multiply %369, %369 : tensor<128x1536xf32>
    %371 = stablehlo.multiply %370, %369 : tensor<128x1536xf32>
    %cst_76 = stablehlo.constant dense<4.471500e-02> : tensor<f32>
    %372 = stablehlo.broadcast_in_dim %cst_76, dims = [] : (tensor<f32>) -> tensor<128x1536xf32>
    %373 = stablehlo.multiply %372, %371 : tensor<128x1536xf32>
    %374 = stablehlo.add %369, %373 : tensor<128x1536xf32>
    %cst_77 = stablehlo.constant dense<0.797884583> : tensor<f32>
    %375 = stablehlo.broadcast_in_dim %cst_77, dims = [] : (tensor<f32>) -> tensor<128x1536xf32>
    %376 = stablehlo.multiply %375, %374 : tensor<128x1536xf32>
    %377 = stablehlo.tanh %376 : tensor<128x1536xf32>
    %cst_78 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %378 = stablehlo.broadcast_in_dim %cst_78, dims = [] : (tensor<f32>) -> tensor<128x1536xf32>
    %379 = stablehlo.add %378, %377 : tensor<128x1536xf32>
    %cst_79 = stablehlo.constant dense<5.000000e-01> : tensor<f32>
    %380 = stablehlo.broadcast_in_dim %cst_79, dims = [] : (tensor<f32>) -> tensor<128x1536xf32>
    %381 = stablehlo.multiply %380, %379 : tensor<128x1536xf32>
    %382 = stablehlo.multiply %369, %381 : tensor<128x1536xf32>
    %383 = stablehlo.slice %arg6 [3:4, 0:1536, 0:384] : (tensor<4x1536x384xf32>) -> tensor<1x1536x384xf32>
    %384 = stablehlo.reshape %383 : (tensor<1x1536x384xf32>) -> tensor<1536x384xf32>
    %385 = stablehlo.dot_general %382, %384, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<128x1536xf32>, tensor<1536x384xf32>) -> tensor<128x384xf32>
    %386 = stablehlo.add %345, %385 : tensor<128x384xf32>
    %387 = stablehlo.slice %386 [127:128, 0:384] : (tensor<128x384xf32>) -> tensor<1x384xf32>
    %388 = stablehlo.reshape %387 : (tensor<1x384xf32>) -> tensor<384xf32>
    %389 = stablehlo.slice %arg2 [0:1, 0:384] : (tensor<4x384xf32>) -> tensor<1x384xf32>
    %390 = stablehlo.reshape %389 : (tensor<1x384xf32>) -> tensor<384xf32>
    %cst_80 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %391 = stablehlo.reduce(%388 init: %cst_80) applies stablehlo.add across dimensions = [0] : (tensor<384xf32>, tensor<f32>) -> tensor<f32>
    %392 = stablehlo.broadcast_in_dim %391, dims = [] : (tensor<f32>) -> tensor<1xf32>
    %cst_81 = stablehlo.constant dense<3.840000e+02> : tensor<f32>
    %393 = stablehlo.broadcast_in_dim %cst_81, dims = [] : (tensor<f32>) -> tensor<1xf32>
    %394 = stablehlo.divide %392, %393 : tensor<1xf32>
    %395 = stablehlo.broadcast_in_dim %394, dims = [0] : (tensor<1xf32>) -> tensor<384xf32>
    %396 = stablehlo.subtract %388, %395 : tensor<384xf32>
    %397 = stablehlo.multiply %396, %396 : tensor<384xf32>
    %cst_82 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %398 = stablehlo.reduce(%397 init: %cst_82) applies stablehlo.add across dimensions = [0] : (tensor<384xf32>, tensor<f32>) -> tensor<f32>
    %399 = stablehlo.broadcast_in_dim %398, dims = [] : (tensor<f32>) -> tensor<1xf32>
    %cst_83 = stablehlo.constant dense<3.840000e+02> : tensor<f32>
    %400 = stablehlo.broadcast_in_dim %cst_83, dims = [] : (tensor<f32>) -> tensor<1xf32>
    %401 = stablehlo.divide %399, %400 : tensor<1xf32>
    %cst_84 = stablehlo.constant dense<9.99999974E-6> : tensor<f32>
    %402 = stablehlo.broadcast_in_dim %cst_84, dims = [] : (tensor<f32>) -> tensor<1xf32>
    %403 = stablehlo.add %401, %402 : tensor<1xf32>
    %404 = stablehlo.rsqrt %403 : tensor<1xf32>
    %405 = stablehlo.broadcast_in_dim %404, dims = [0] : (tensor<1xf32>) -> tensor<384xf32>
    %406 = stablehlo.multiply %396, %405 : tensor<384xf32>
    %407 = stablehlo.multiply %406, %390 : tensor<384xf32>
    %408 = stablehlo.transpose %arg1, dims = [1, 0] : (tensor<16000x384xf32>) -> tensor<384x16000xf32>
    %409 = stablehlo.dot_general %407, %408, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<384xf32>, tensor<384x16000xf32>) -> tensor<16000xf32>
    %410 = call @log_softmax(%409) : (tensor<16000xf32>) -> tensor<16000xf32>
    return %410 : tensor<16000xf32>
  }
  func.func private @tril(%arg0: tensor<128x128xi1>) -> tensor<128x128xi1> {
    %0 = stablehlo.iota dim = 0 : tensor<128x128xi32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %1 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<128x128xi32>
    %2 = stablehlo.add %0, %1 : tensor<128x128xi32>
    %3 = stablehlo.iota dim = 1 : tensor<128x128xi32>
    %4 = stablehlo.compare GE, %2, %3, SIGNED : (tensor<128x128xi32>, tensor<128x128xi32>) -> tensor<128x128xi1>
    %c_0 = stablehlo.constant dense<false> : tensor<i1>
    %5 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<i1>) -> tensor<128x128xi1>
    %6 = stablehlo.select %4, %arg0, %5 : tensor<128x128xi1>, tensor<128x128xi1>
    return %6 : tensor<128x128xi1>
  }
  func.func private @_where(%arg0: tensor<128x128xi1>, %arg1: tensor<6x128x128xf32>, %arg2: tensor<f32>) -> tensor<6x128x128xf32> {
    %0 = stablehlo.convert %arg2 : tensor<f32>
    %1 = stablehlo.broadcast_in_dim %arg0, dims = [1, 2] : (tensor<128x128xi1>) -> tensor<6x128x128xi1>
    %2 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<f32>) -> tensor<6x128x128xf32>
    %3 = stablehlo.select %1, %arg1, %2 : tensor<6x128x128xi1>, tensor<6x128x128xf32>
    return %3 : tensor<6x128x128xf32>
  }
  func.func private @log_softmax(%arg0: tensor<16000xf32>) -> tensor<16000xf32> {
    %cst = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %0 = stablehlo.reduce(%arg0 init: %cst) applies stablehlo.maximum across dimensions = [0] : (tensor<16000xf32>, tensor<f32>) -> tensor<f32>
    %cst_0 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %1 = stablehlo.maximum %cst_0, %0 : tensor<f32>
    %2 = stablehlo.broadcast_in_dim %1, dims = [] : (tensor<f32>) -> tensor<1xf32>
    %3 = stablehlo.broadcast_in_dim %2, dims = [0] : (tensor<1xf32>) -> tensor<16000xf32>
    %4 = stablehlo.subtract %arg0, %3 : tensor<16000xf32>
    %5 = stablehlo.exponential %4 : tensor<16000xf32>
    %cst_1 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %6 = stablehlo.reduce(%5 init: %cst_1) applies stablehlo.add across dimensions = [0] : (tensor<16000xf32>, tensor<f32>) -> tensor<f32>
    %7 = stablehlo.broadcast_in_dim %6, dims = [] : (tensor<f32>) -> tensor<1xf32>
    %8 = stablehlo.log %7 : tensor<1xf32>
    %9 = stablehlo.broadcast_in_dim %8, dims = [0] : (tensor<1xf32>) -> tensor<16000xf32>
    %10 = stablehlo.subtract %4, %9 : tensor<16000xf32>
    return %10 : tensor<16000xf32>
  }
}
