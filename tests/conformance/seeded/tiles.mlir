// Sizes that reach each of the grid's loop shapes, with ragged edges. The inputs are seeded, and the
// results are compared with the oracle's.

// Vectors of bytes, and a tail.
func.func @main(%x: tensor<1039xi8>) -> tensor<1039xi8> {
  %y = stablehlo.multiply %x, %x : tensor<1039xi8>
  return %y : tensor<1039xi8>
}

// -----

// Vectors within the rows of a broadcast.
func.func @main(%x: tensor<33x40xbf16>, %b: tensor<40xbf16>) -> tensor<33x40xbf16> {
  %0 = stablehlo.broadcast_in_dim %b, dims = [1] : (tensor<40xbf16>) -> tensor<33x40xbf16>
  %y = stablehlo.add %x, %0 : tensor<33x40xbf16>
  return %y : tensor<33x40xbf16>
}

// -----

// Masked vectors, and an update that is not aligned.
func.func @main(%x: tensor<31x35xi16>, %p: tensor<i16>, %into: tensor<34x43xi16>)
    -> tensor<34x43xi16> {
  %0 = stablehlo.pad %x, %p, low = [1, 3], high = [0, 2], interior = [0, 0]
      : (tensor<31x35xi16>, tensor<i16>) -> tensor<32x40xi16>
  %at = stablehlo.constant dense<1> : tensor<i32>
  %y = stablehlo.dynamic_update_slice %into, %0, %at, %at
      : (tensor<34x43xi16>, tensor<32x40xi16>, tensor<i32>, tensor<i32>) -> tensor<34x43xi16>
  return %y : tensor<34x43xi16>
}

// -----

// Several rows to a group, held in registers; the last step and the last group are not full.
func.func @main(%x: tensor<19x44xi32>, %first: tensor<i32>) -> (tensor<19x44xi32>, tensor<19xi32>) {
  %top = stablehlo.reduce(%x init: %first) applies stablehlo.maximum across dimensions = [1]
      : (tensor<19x44xi32>, tensor<i32>) -> tensor<19xi32>
  %0 = stablehlo.broadcast_in_dim %top, dims = [0] : (tensor<19xi32>) -> tensor<19x44xi32>
  %1 = stablehlo.subtract %x, %0 : tensor<19x44xi32>
  %sum = stablehlo.reduce(%1 init: %first) applies stablehlo.add across dimensions = [1]
      : (tensor<19x44xi32>, tensor<i32>) -> tensor<19xi32>
  %2 = stablehlo.broadcast_in_dim %sum, dims = [0] : (tensor<19xi32>) -> tensor<19x44xi32>
  %y = stablehlo.add %1, %2 : tensor<19x44xi32>
  return %y, %sum : tensor<19x44xi32>, tensor<19xi32>
}

// -----

// A row of odd length, whose team merges in two rounds.
func.func @main(%x: tensor<17x301xf32>, %first: tensor<f32>) -> (tensor<17x301xf32>, tensor<17xf32>) {
  %top = stablehlo.reduce(%x init: %first) applies stablehlo.maximum across dimensions = [1]
      : (tensor<17x301xf32>, tensor<f32>) -> tensor<17xf32>
  %0 = stablehlo.broadcast_in_dim %top, dims = [0] : (tensor<17xf32>) -> tensor<17x301xf32>
  %1 = stablehlo.subtract %x, %0 : tensor<17x301xf32>
  %sum = stablehlo.reduce(%1 init: %first) applies stablehlo.add across dimensions = [1]
      : (tensor<17x301xf32>, tensor<f32>) -> tensor<17xf32>
  %2 = stablehlo.broadcast_in_dim %sum, dims = [0] : (tensor<17xf32>) -> tensor<17x301xf32>
  %y = stablehlo.add %1, %2 : tensor<17x301xf32>
  return %y, %sum : tensor<17x301xf32>, tensor<17xf32>
}

// -----

// A row that is too long to hold.
func.func @main(%x: tensor<1x8204xi32>, %first: tensor<i32>)
    -> (tensor<1x8204xi32>, tensor<1xi32>) {
  %top = stablehlo.reduce(%x init: %first) applies stablehlo.maximum across dimensions = [1]
      : (tensor<1x8204xi32>, tensor<i32>) -> tensor<1xi32>
  %0 = stablehlo.broadcast_in_dim %top, dims = [0] : (tensor<1xi32>) -> tensor<1x8204xi32>
  %1 = stablehlo.subtract %x, %0 : tensor<1x8204xi32>
  %sum = stablehlo.reduce(%1 init: %first) applies stablehlo.add across dimensions = [1]
      : (tensor<1x8204xi32>, tensor<i32>) -> tensor<1xi32>
  %2 = stablehlo.broadcast_in_dim %sum, dims = [0] : (tensor<1xi32>) -> tensor<1x8204xi32>
  %y = stablehlo.add %1, %2 : tensor<1x8204xi32>
  return %y, %sum : tensor<1x8204xi32>, tensor<1xi32>
}

// -----

// Rows of any length.
func.func @main(%x: tensor<?x?xi32>, %first: tensor<i32>) -> tensor<?x?xi32> {
  %sum = stablehlo.reduce(%x init: %first) applies stablehlo.add across dimensions = [1]
      : (tensor<?x?xi32>, tensor<i32>) -> tensor<?xi32>
  %y = chlo.broadcast_subtract %x, %sum {broadcast_dimensions = array<i64: 0>}
      : (tensor<?x?xi32>, tensor<?xi32>) -> tensor<?x?xi32>
  return %y : tensor<?x?xi32>
}

// -----

// A team for each vector of columns.
func.func @main(%x: tensor<35x1028xi8>, %first: tensor<i8>) -> tensor<1028xi8> {
  %y = stablehlo.reduce(%x init: %first) applies stablehlo.add across dimensions = [0]
      : (tensor<35x1028xi8>, tensor<i8>) -> tensor<1028xi8>
  return %y : tensor<1028xi8>
}

// -----

// Few columns, and many terms.
func.func @main(%x: tensor<1031x3xcomplex<f32>>, %first: tensor<complex<f32>>)
    -> tensor<3xcomplex<f32>> {
  %y = stablehlo.reduce(%x init: %first) applies stablehlo.add across dimensions = [0]
      : (tensor<1031x3xcomplex<f32>>, tensor<complex<f32>>) -> tensor<3xcomplex<f32>>
  return %y : tensor<3xcomplex<f32>>
}

// -----

// Terms on both sides of the dimension that is kept.
func.func @main(%x: tensor<5x3x12xf16>, %first: tensor<f16>) -> tensor<3xf16> {
  %y = stablehlo.reduce(%x init: %first) applies stablehlo.add across dimensions = [0, 2]
      : (tensor<5x3x12xf16>, tensor<f16>) -> tensor<3xf16>
  return %y : tensor<3xf16>
}

// -----

// Tiles of a transpose, with one short side.
func.func @main(%x: tensor<9x2x70xi8>) -> tensor<70x2x9xi8> {
  %y = stablehlo.transpose %x, dims = [2, 1, 0] : (tensor<9x2x70xi8>) -> tensor<70x2x9xi8>
  return %y : tensor<70x2x9xi8>
}

// -----

// A tiled product whose fetches and stores are vectors, and its epilogue.
func.func @main(%a: tensor<36x20xf32>, %b: tensor<20x40xf32>, %c: tensor<36x40xf32>)
    -> tensor<36x40xf32> {
  %0 = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0]
      : (tensor<36x20xf32>, tensor<20x40xf32>) -> tensor<36x40xf32>
  %y = stablehlo.subtract %0, %c : tensor<36x40xf32>
  return %y : tensor<36x40xf32>
}

// -----

// A batch of products that are ragged on every side.
func.func @main(%a: tensor<2x17x33xi32>, %b: tensor<2x35x17xi32>) -> tensor<2x33x35xi32> {
  %y = stablehlo.dot_general %a, %b, batching_dims = [0] x [0], contracting_dims = [1] x [2]
      : (tensor<2x17x33xi32>, tensor<2x35x17xi32>) -> tensor<2x33x35xi32>
  return %y : tensor<2x33x35xi32>
}

// -----

// Its terms are split among groups, and each part is blocked.
func.func @main(%a: tensor<5x1100xf32>, %b: tensor<1100x6xf32>) -> tensor<5x6xf32> {
  %y = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0]
      : (tensor<5x1100xf32>, tensor<1100x6xf32>) -> tensor<5x6xf32>
  return %y : tensor<5x6xf32>
}

// -----

// As a map, this one would have a row for each element.
func.func @main(%a: tensor<18x36xi8>, %b: tensor<20x36xi8>) -> tensor<18x20xi32> {
  %y = stablehlo.dot_general %a, %b, contracting_dims = [1] x [1]
      : (tensor<18x36xi8>, tensor<20x36xi8>) -> tensor<18x20xi32>
  return %y : tensor<18x20xi32>
}

// -----

// Complex sums.
func.func @main(%a: tensor<21x19xcomplex<f32>>, %b: tensor<19x22xcomplex<f32>>)
    -> tensor<21x22xcomplex<f32>> {
  %y = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0]
      : (tensor<21x19xcomplex<f32>>, tensor<19x22xcomplex<f32>>) -> tensor<21x22xcomplex<f32>>
  return %y : tensor<21x22xcomplex<f32>>
}

// -----

// Narrow factors, and extents that vary.
func.func @main(%a: tensor<?x?xbf16>, %b: tensor<?x?xbf16>) -> tensor<?x?xbf16> {
  %y = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0]
      : (tensor<?x?xbf16>, tensor<?x?xbf16>) -> tensor<?x?xbf16>
  return %y : tensor<?x?xbf16>
}

// -----

// A matrix and a vector.
func.func @main(%a: tensor<7x100xf32>, %b: tensor<100xf32>) -> tensor<7xf32> {
  %y = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0]
      : (tensor<7x100xf32>, tensor<100xf32>) -> tensor<7xf32>
  return %y : tensor<7xf32>
}
