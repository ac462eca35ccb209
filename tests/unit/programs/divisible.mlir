// Each function is a program of its own, with a cluster that can be divided by rows. Those that
// have no rate of their own compute in f64, which a test can make slow while joining stays quick.

func.func @broadcasts_and_two_outputs(%x: tensor<37x9xf64>, %row: tensor<9xf64>, %column: tensor<37xf64>) -> (tensor<37x9xi32>, tensor<37x9xi32>) {
  %0 = stablehlo.broadcast_in_dim %row, dims = [1] : (tensor<9xf64>) -> tensor<37x9xf64>
  %1 = stablehlo.broadcast_in_dim %column, dims = [0] : (tensor<37xf64>) -> tensor<37x9xf64>
  %2 = stablehlo.iota dim = 0 : tensor<37x9xf64>
  %3 = stablehlo.multiply %x, %0 : tensor<37x9xf64>
  %4 = stablehlo.add %3, %1 : tensor<37x9xf64>
  %5 = stablehlo.multiply %4, %2 : tensor<37x9xf64>
  %r0 = stablehlo.convert %4 : (tensor<37x9xf64>) -> tensor<37x9xi32>
  %r1 = stablehlo.convert %5 : (tensor<37x9xf64>) -> tensor<37x9xi32>
  return %r0, %r1 : tensor<37x9xi32>, tensor<37x9xi32>
}

func.func @one_input_along_two_dimensions(%x: tensor<21x21xf64>) -> tensor<21x21xi32> {
  %0 = stablehlo.transpose %x, dims = [1, 0] : (tensor<21x21xf64>) -> tensor<21x21xf64>
  %1 = stablehlo.reverse %x, dims = [0] : tensor<21x21xf64>
  %2 = stablehlo.subtract %x, %0 : tensor<21x21xf64>
  %3 = stablehlo.multiply %2, %1 : tensor<21x21xf64>
  %r0 = stablehlo.convert %3 : (tensor<21x21xf64>) -> tensor<21x21xi32>
  return %r0 : tensor<21x21xi32>
}

func.func @rows_with_a_reduction(%x: tensor<1x19x70xf64>) -> tensor<1x19x70xi32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f64>
  %0 = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [2] : (tensor<1x19x70xf64>, tensor<f64>) -> tensor<1x19xf64>
  %1 = stablehlo.broadcast_in_dim %0, dims = [0, 1] : (tensor<1x19xf64>) -> tensor<1x19x70xf64>
  %2 = stablehlo.subtract %x, %1 : tensor<1x19x70xf64>
  %r0 = stablehlo.convert %2 : (tensor<1x19x70xf64>) -> tensor<1x19x70xi32>
  return %r0 : tensor<1x19x70xi32>
}

func.func @columns(%x: tensor<11x50xf64>) -> tensor<50xi32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f64>
  %0 = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<11x50xf64>, tensor<f64>) -> tensor<50xf64>
  %r0 = stablehlo.convert %0 : (tensor<50xf64>) -> tensor<50xi32>
  return %r0 : tensor<50xi32>
}

func.func @product_that_feeds_another(%a: tensor<24x300xf32>, %b: tensor<24x20xf32>, %c: tensor<1x300xf32>) -> tensor<1x20xf32> {
  %0 = stablehlo.dot_general %a, %b, contracting_dims = [0] x [0] : (tensor<24x300xf32>, tensor<24x20xf32>) -> tensor<300x20xf32>
  %1 = stablehlo.abs %0 : tensor<300x20xf32>
  %2 = stablehlo.dot_general %c, %1, contracting_dims = [1] x [0] : (tensor<1x300xf32>, tensor<300x20xf32>) -> tensor<1x20xf32>
  return %2 : tensor<1x20xf32>
}

func.func @batched_product(%a: tensor<5x9x6xf64>, %b: tensor<9x6x7xf64>) -> tensor<9x5x7xi32> {
  %0 = stablehlo.dot_general %a, %b, batching_dims = [1] x [0], contracting_dims = [2] x [1] : (tensor<5x9x6xf64>, tensor<9x6x7xf64>) -> tensor<9x5x7xf64>
  %r0 = stablehlo.convert %0 : (tensor<9x5x7xf64>) -> tensor<9x5x7xi32>
  return %r0 : tensor<9x5x7xi32>
}

func.func @convolution(%x: tensor<40x6x6x3xf64>, %w: tensor<3x3x3x4xf64>) -> tensor<40x4x4x4xi32> {
  %0 = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<40x6x6x3xf64>, tensor<3x3x3x4xf64>) -> tensor<40x4x4x4xf64>
  %r0 = stablehlo.convert %0 : (tensor<40x4x4x4xf64>) -> tensor<40x4x4x4xi32>
  return %r0 : tensor<40x4x4x4xi32>
}

func.func @gather(%table: tensor<7x6xi32>, %at: tensor<1x30xi32>) -> tensor<30x6xi32> {
  %0 = "stablehlo.gather"(%table, %at) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 0>, slice_sizes = array<i64: 1, 6>}> : (tensor<7x6xi32>, tensor<1x30xi32>) -> tensor<30x6xi32>
  return %0 : tensor<30x6xi32>
}

func.func @scan(%x: tensor<17x12xi32>) -> tensor<17x12xi32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %0 = "stablehlo.reduce_window"(%x, %zero) <{window_dimensions = array<i64: 1, 12>, padding = dense<[[0, 0], [11, 0]]> : tensor<2x2xi64>}> ({
    ^bb0(%a: tensor<i32>, %b: tensor<i32>):
      %sum = stablehlo.add %a, %b : tensor<i32>
      stablehlo.return %sum : tensor<i32>
  }) : (tensor<17x12xi32>, tensor<i32>) -> tensor<17x12xi32>
  return %0 : tensor<17x12xi32>
}

func.func @top_k(%x: tensor<13x40xf32>) -> (tensor<13x20xf32>, tensor<13x20xi32>) {
  %values, %indices = chlo.top_k(%x, k = 20) : tensor<13x40xf32> -> (tensor<13x20xf32>, tensor<13x20xi32>)
  return %values, %indices : tensor<13x20xf32>, tensor<13x20xi32>
}
