// Sizes that fill vectors, tiles and work-groups, and leave some over. Large results are checked by
// sums weighted by position.

func.func @vector_tails() {
  %x = stablehlo.constant dense<[-4.0, -6.0, 5.0, 6.0, 4.0, 2.0, 3.0, 1.0, -1.0, 0.0, -2.0, -1.0,
      -3.0, -5.0, -4.0, -6.0, 5.0, 6.0, 4.0, 2.0, 3.0, 1.0, 2.0, 0.0, -2.0, -1.0, -3.0, -5.0, -4.0,
      -6.0, 5.0, 6.0, 4.0, 5.0, 3.0, 1.0, 2.0]> : tensor<37xf32>
  %bytes = stablehlo.constant dense<[-100, -26, 48, -80, -6, 68, -60, 14, 88, -40, 34, -94, -20, 54,
      -74, 0, 74, -54, 20, 94, -34, 40, -88, -14, 60, -68, 6, 80, -48, 26, 100, -28, 46, -82, -8,
      66, -62]> : tensor<37xi8>
  %wide = stablehlo.convert %bytes : (tensor<37xi8>) -> tensor<37xf32>
  %product = stablehlo.multiply %x, %wide : tensor<37xf32>
  check.expect_eq_const %product, dense<[400.0, 156.0, 240.0, -480.0, -24.0, 136.0, -180.0, 14.0,
      -88.0, -0.0, -68.0, 94.0, 60.0, -270.0, 296.0, -0.0, 370.0, -324.0, 80.0, 188.0, -102.0, 40.0,
      -176.0, -0.0, -120.0, 68.0, -18.0, -400.0, 192.0, -156.0, 500.0, -168.0, 184.0, -410.0, -24.0,
      66.0, -124.0]> : tensor<37xf32>
  %negative = stablehlo.compare LT, %product, %x : (tensor<37xf32>, tensor<37xf32>) -> tensor<37xi1>
  check.expect_eq_const %negative, dense<[false, false, false, true, true, false, true, false, true,
      false, true, false, false, true, false, false, false, true, false, false, true, false, true,
      false, true, false, true, true, false, true, false, true, false, true, true, false, true]>
      : tensor<37xi1>
  %backwards = stablehlo.reverse %bytes, dims = [0] : tensor<37xi8>
  check.expect_eq_const %backwards, dense<[-62, 66, -8, -82, 46, -28, 100, 26, -48, 80, 6, -68, 60,
      -14, -88, 40, -34, 94, 20, -54, 74, 0, -74, 54, -20, -94, 34, -40, 88, 14, -60, 68, -6, -80,
      48, -26, -100]> : tensor<37xi8>
  return
}

// -----

// Both sides of the comparison are stored in full.
func.func @transpose_in_tiles() {
  %flat = stablehlo.iota dim = 0 : tensor<4810xi32>
  %scale = stablehlo.constant dense<3> : tensor<i32>
  %scales = stablehlo.broadcast_in_dim %scale, dims = [] : (tensor<i32>) -> tensor<4810xi32>
  %scaled = stablehlo.multiply %flat, %scales : tensor<4810xi32>
  %matrix = stablehlo.reshape %scaled : (tensor<4810xi32>) -> tensor<37x130xi32>
  %transposed = stablehlo.transpose %matrix, dims = [1, 0]
      : (tensor<37x130xi32>) -> tensor<130x37xi32>
  %i = stablehlo.iota dim = 0 : tensor<130x37xi32>
  %j = stablehlo.iota dim = 1 : tensor<130x37xi32>
  %width = stablehlo.constant dense<130> : tensor<i32>
  %widths = stablehlo.broadcast_in_dim %width, dims = [] : (tensor<i32>) -> tensor<130x37xi32>
  %0 = stablehlo.multiply %j, %widths : tensor<130x37xi32>
  %1 = stablehlo.add %0, %i : tensor<130x37xi32>
  %2 = stablehlo.add %1, %1 : tensor<130x37xi32>
  %wanted = stablehlo.add %2, %1 : tensor<130x37xi32>
  check.expect_eq %transposed, %wanted : tensor<130x37xi32>
  return
}

// -----

// The matrix is the result of a dot, so that the other kernels have to load it.
func.func @reductions_and_scans_of_a_matrix() {
  %a = call @numbers_37x3xf32() : () -> tensor<37x3xf32>
  %b = call @numbers_3x130xf32() : () -> tensor<3x130xf32>
  %x = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0]
      : (tensor<37x3xf32>, tensor<3x130xf32>) -> tensor<37x130xf32>
  %x_sum = call @checksum_37x130xf32(%x) : (tensor<37x130xf32>) -> tensor<i32>
  check.expect_eq_const %x_sum, dense<36157684> : tensor<i32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %lowest = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %row_sums = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [1]
      : (tensor<37x130xf32>, tensor<f32>) -> tensor<37xf32>
  check.expect_eq_const %row_sums, dense<[1459.0, 849.0, 239.0, 4174.0, 3564.0, 2954.0, 2344.0,
      -3013.0, -3623.0, -4233.0, -4843.0, 910.0, 300.0, 4235.0, 3625.0, 3015.0, 2405.0, -2952.0,
      -3562.0, -4172.0, -4782.0, 971.0, 361.0, 4296.0, 3686.0, 3076.0, 2466.0, -2891.0, -3501.0,
      -4111.0, -4721.0, 1032.0, 422.0, 4357.0, 3747.0, 3137.0, 2527.0]> : tensor<37xf32>
  %column_maxima = stablehlo.reduce(%x init: %lowest) applies stablehlo.maximum across dimensions =
      [0] : (tensor<37x130xf32>, tensor<f32>) -> tensor<130xf32>
  %some_maxima = stablehlo.slice %column_maxima [3:130:14] : (tensor<130xf32>) -> tensor<10xf32>
  check.expect_eq_const %some_maxima, dense<[1992.0, 1456.0, 1976.0, 1560.0, 1815.0, 2582.0, 1026.0,
      2582.0, 1815.0, 1576.0]> : tensor<10xf32>
  %index = stablehlo.iota dim = 1 : tensor<37x130xi32>
  %none = stablehlo.constant dense<2147483647> : tensor<i32>
  %maxima, %argmax = "stablehlo.reduce"(%x, %index, %lowest, %none) ({
  ^bb0(%best: tensor<f32>, %best_at: tensor<i32>, %next: tensor<f32>, %next_at: tensor<i32>):
    %above = stablehlo.compare GT, %best, %next : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %tied = stablehlo.compare EQ, %best, %next : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %earlier = stablehlo.compare LT, %best_at, %next_at : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %first_of_tie = stablehlo.and %tied, %earlier : tensor<i1>
    %stays = stablehlo.or %above, %first_of_tie : tensor<i1>
    %value = stablehlo.select %stays, %best, %next
        : (tensor<i1>, tensor<f32>, tensor<f32>) -> tensor<f32>
    %at = stablehlo.select %stays, %best_at, %next_at
        : (tensor<i1>, tensor<i32>, tensor<i32>) -> tensor<i32>
    stablehlo.return %value, %at : tensor<f32>, tensor<i32>
  }) {dimensions = array<i64: 1>} : (tensor<37x130xf32>, tensor<37x130xi32>, tensor<f32>,
      tensor<i32>) -> (tensor<37xf32>, tensor<37xi32>)
  check.expect_eq_const %argmax, dense<[0, 0, 73, 0, 0, 1, 1, 72, 72, 73, 73, 0, 73, 0, 0, 1, 1, 72,
      72, 73, 73, 0, 73, 0, 0, 1, 1, 72, 72, 73, 73, 0, 73, 0, 0, 1, 1]> : tensor<37xi32>
  %along = "stablehlo.reduce_window"(%x, %zero) ({
  ^bb0(%p: tensor<f32>, %q: tensor<f32>):
    %pq = stablehlo.add %p, %q : tensor<f32>
    stablehlo.return %pq : tensor<f32>
  }) {window_dimensions = array<i64: 1, 130>, padding = dense<[[0, 0], [129, 0]]> : tensor<2x2xi64>}
      : (tensor<37x130xf32>, tensor<f32>) -> tensor<37x130xf32>
  %along_sum = call @checksum_37x130xf32(%along) : (tensor<37x130xf32>) -> tensor<i32>
  check.expect_eq_const %along_sum, dense<2093128754> : tensor<i32>
  %upwards = "stablehlo.reduce_window"(%x, %zero) ({
  ^bb0(%p: tensor<f32>, %q: tensor<f32>):
    %pq = stablehlo.add %p, %q : tensor<f32>
    stablehlo.return %pq : tensor<f32>
  }) {window_dimensions = array<i64: 37, 1>, padding = dense<[[0, 36], [0, 0]]> : tensor<2x2xi64>}
      : (tensor<37x130xf32>, tensor<f32>) -> tensor<37x130xf32>
  %upwards_sum = call @checksum_37x130xf32(%upwards) : (tensor<37x130xf32>) -> tensor<i32>
  check.expect_eq_const %upwards_sum, dense<697703086> : tensor<i32>
  %pooled = "stablehlo.reduce_window"(%x, %lowest) ({
  ^bb0(%p: tensor<f32>, %q: tensor<f32>):
    %pq = stablehlo.maximum %p, %q : tensor<f32>
    stablehlo.return %pq : tensor<f32>
  }) {window_dimensions = array<i64: 3, 3>, padding = dense<[[1, 1], [1, 1]]> : tensor<2x2xi64>}
      : (tensor<37x130xf32>, tensor<f32>) -> tensor<37x130xf32>
  %pooled_sum = call @checksum_37x130xf32(%pooled) : (tensor<37x130xf32>) -> tensor<i32>
  check.expect_eq_const %pooled_sum, dense<2025951932> : tensor<i32>
  %flipped = stablehlo.transpose %x, dims = [1, 0] : (tensor<37x130xf32>) -> tensor<130x37xf32>
  %reshaped = stablehlo.reshape %flipped : (tensor<130x37xf32>) -> tensor<37x130xf32>
  %reshaped_sum = call @checksum_37x130xf32(%reshaped) : (tensor<37x130xf32>) -> tensor<i32>
  check.expect_eq_const %reshaped_sum, dense<32282614> : tensor<i32>
  return
}

// Element i is i * 37 % 101 - 50.
func.func private @numbers_37x3xf32() -> tensor<37x3xf32> {
  %step = stablehlo.constant dense<37> : tensor<i32>
  %period = stablehlo.constant dense<101> : tensor<i32>
  %middle = stablehlo.constant dense<50> : tensor<i32>
  %i = stablehlo.iota dim = 0 : tensor<111xi32>
  %steps = stablehlo.broadcast_in_dim %step, dims = [] : (tensor<i32>) -> tensor<111xi32>
  %periods = stablehlo.broadcast_in_dim %period, dims = [] : (tensor<i32>) -> tensor<111xi32>
  %middles = stablehlo.broadcast_in_dim %middle, dims = [] : (tensor<i32>) -> tensor<111xi32>
  %0 = stablehlo.multiply %i, %steps : tensor<111xi32>
  %1 = stablehlo.remainder %0, %periods : tensor<111xi32>
  %2 = stablehlo.subtract %1, %middles : tensor<111xi32>
  %3 = stablehlo.reshape %2 : (tensor<111xi32>) -> tensor<37x3xi32>
  %4 = stablehlo.convert %3 : (tensor<37x3xi32>) -> tensor<37x3xf32>
  return %4 : tensor<37x3xf32>
}

// Element i is i * 37 % 101 - 50.
func.func private @numbers_3x130xf32() -> tensor<3x130xf32> {
  %step = stablehlo.constant dense<37> : tensor<i32>
  %period = stablehlo.constant dense<101> : tensor<i32>
  %middle = stablehlo.constant dense<50> : tensor<i32>
  %i = stablehlo.iota dim = 0 : tensor<390xi32>
  %steps = stablehlo.broadcast_in_dim %step, dims = [] : (tensor<i32>) -> tensor<390xi32>
  %periods = stablehlo.broadcast_in_dim %period, dims = [] : (tensor<i32>) -> tensor<390xi32>
  %middles = stablehlo.broadcast_in_dim %middle, dims = [] : (tensor<i32>) -> tensor<390xi32>
  %0 = stablehlo.multiply %i, %steps : tensor<390xi32>
  %1 = stablehlo.remainder %0, %periods : tensor<390xi32>
  %2 = stablehlo.subtract %1, %middles : tensor<390xi32>
  %3 = stablehlo.reshape %2 : (tensor<390xi32>) -> tensor<3x130xi32>
  %4 = stablehlo.convert %3 : (tensor<3x130xi32>) -> tensor<3x130xf32>
  return %4 : tensor<3x130xf32>
}

// The sum of (i + 1) * x[i], which wraps around.
func.func private @checksum_37x130xf32(%x: tensor<37x130xf32>) -> tensor<i32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %i = stablehlo.iota dim = 0 : tensor<4810xi32>
  %0 = stablehlo.reshape %x : (tensor<37x130xf32>) -> tensor<4810xf32>
  %1 = stablehlo.convert %0 : (tensor<4810xf32>) -> tensor<4810xi32>
  %2 = stablehlo.multiply %1, %i : tensor<4810xi32>
  %3 = stablehlo.add %2, %1 : tensor<4810xi32>
  %4 = stablehlo.reduce(%3 init: %zero) applies stablehlo.add across dimensions = [0]
      : (tensor<4810xi32>, tensor<i32>) -> tensor<i32>
  return %4 : tensor<i32>
}

// -----

func.func @one_long_row() {
  %x = call @numbers_100003xi32() : () -> tensor<100003xi32>
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %cumsum = "yoke.cumulative"(%x, %zero) ({
  ^bb0(%p: tensor<i32>, %q: tensor<i32>):
    %pq = stablehlo.add %p, %q : tensor<i32>
    stablehlo.return %pq : tensor<i32>
  }) {dimension = 0 : i64} : (tensor<100003xi32>, tensor<i32>) -> tensor<100003xi32>
  %cumsum_sum = call @checksum_100003xi32(%cumsum) : (tensor<100003xi32>) -> tensor<i32>
  check.expect_eq_const %cumsum_sum, dense<1795688321> : tensor<i32>
  %values, %indices = chlo.top_k(%x, k = 5) : tensor<100003xi32> -> (tensor<5xi32>, tensor<5xi32>)
  check.expect_eq_const %indices, dense<[30, 131, 232, 333, 434]> : tensor<5xi32>
  return
}

// Element i is i * 37 % 101 - 50.
func.func private @numbers_100003xi32() -> tensor<100003xi32> {
  %step = stablehlo.constant dense<37> : tensor<i32>
  %period = stablehlo.constant dense<101> : tensor<i32>
  %middle = stablehlo.constant dense<50> : tensor<i32>
  %i = stablehlo.iota dim = 0 : tensor<100003xi32>
  %steps = stablehlo.broadcast_in_dim %step, dims = [] : (tensor<i32>) -> tensor<100003xi32>
  %periods = stablehlo.broadcast_in_dim %period, dims = [] : (tensor<i32>) -> tensor<100003xi32>
  %middles = stablehlo.broadcast_in_dim %middle, dims = [] : (tensor<i32>) -> tensor<100003xi32>
  %0 = stablehlo.multiply %i, %steps : tensor<100003xi32>
  %1 = stablehlo.remainder %0, %periods : tensor<100003xi32>
  %2 = stablehlo.subtract %1, %middles : tensor<100003xi32>
  %3 = stablehlo.reshape %2 : (tensor<100003xi32>) -> tensor<100003xi32>
  return %3 : tensor<100003xi32>
}

// The sum of (i + 1) * x[i], which wraps around.
func.func private @checksum_100003xi32(%x: tensor<100003xi32>) -> tensor<i32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %i = stablehlo.iota dim = 0 : tensor<100003xi32>
  %0 = stablehlo.reshape %x : (tensor<100003xi32>) -> tensor<100003xi32>
  %1 = stablehlo.convert %0 : (tensor<100003xi32>) -> tensor<100003xi32>
  %2 = stablehlo.multiply %1, %i : tensor<100003xi32>
  %3 = stablehlo.add %2, %1 : tensor<100003xi32>
  %4 = stablehlo.reduce(%3 init: %zero) applies stablehlo.add across dimensions = [0]
      : (tensor<100003xi32>, tensor<i32>) -> tensor<i32>
  return %4 : tensor<i32>
}

// -----

func.func @matrix_products() {
  %a = call @numbers_67x130xf32() : () -> tensor<67x130xf32>
  %gram = stablehlo.dot_general %a, %a, contracting_dims = [1] x [1]
      : (tensor<67x130xf32>, tensor<67x130xf32>) -> tensor<67x67xf32>
  %gram_sum = call @checksum_67x67xf32(%gram) : (tensor<67x67xf32>) -> tensor<i32>
  check.expect_eq_const %gram_sum, dense<-1998835668> : tensor<i32>
  %batch = stablehlo.reshape %a : (tensor<67x130xf32>) -> tensor<2x67x65xf32>
  %bytes = stablehlo.convert %batch : (tensor<2x67x65xf32>) -> tensor<2x67x65xi8>
  %products = stablehlo.dot_general %bytes, %bytes, batching_dims = [0] x [0],
      contracting_dims = [1] x [1] : (tensor<2x67x65xi8>, tensor<2x67x65xi8>) -> tensor<2x65x65xi32>
  %products_sum = call @checksum_2x65x65xi32(%products) : (tensor<2x65x65xi32>) -> tensor<i32>
  check.expect_eq_const %products_sum, dense<1188374337> : tensor<i32>
  return
}

// Element i is i * 37 % 101 - 50.
func.func private @numbers_67x130xf32() -> tensor<67x130xf32> {
  %step = stablehlo.constant dense<37> : tensor<i32>
  %period = stablehlo.constant dense<101> : tensor<i32>
  %middle = stablehlo.constant dense<50> : tensor<i32>
  %i = stablehlo.iota dim = 0 : tensor<8710xi32>
  %steps = stablehlo.broadcast_in_dim %step, dims = [] : (tensor<i32>) -> tensor<8710xi32>
  %periods = stablehlo.broadcast_in_dim %period, dims = [] : (tensor<i32>) -> tensor<8710xi32>
  %middles = stablehlo.broadcast_in_dim %middle, dims = [] : (tensor<i32>) -> tensor<8710xi32>
  %0 = stablehlo.multiply %i, %steps : tensor<8710xi32>
  %1 = stablehlo.remainder %0, %periods : tensor<8710xi32>
  %2 = stablehlo.subtract %1, %middles : tensor<8710xi32>
  %3 = stablehlo.reshape %2 : (tensor<8710xi32>) -> tensor<67x130xi32>
  %4 = stablehlo.convert %3 : (tensor<67x130xi32>) -> tensor<67x130xf32>
  return %4 : tensor<67x130xf32>
}

// The sum of (i + 1) * x[i], which wraps around.
func.func private @checksum_67x67xf32(%x: tensor<67x67xf32>) -> tensor<i32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %i = stablehlo.iota dim = 0 : tensor<4489xi32>
  %0 = stablehlo.reshape %x : (tensor<67x67xf32>) -> tensor<4489xf32>
  %1 = stablehlo.convert %0 : (tensor<4489xf32>) -> tensor<4489xi32>
  %2 = stablehlo.multiply %1, %i : tensor<4489xi32>
  %3 = stablehlo.add %2, %1 : tensor<4489xi32>
  %4 = stablehlo.reduce(%3 init: %zero) applies stablehlo.add across dimensions = [0]
      : (tensor<4489xi32>, tensor<i32>) -> tensor<i32>
  return %4 : tensor<i32>
}

// The sum of (i + 1) * x[i], which wraps around.
func.func private @checksum_2x65x65xi32(%x: tensor<2x65x65xi32>) -> tensor<i32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %i = stablehlo.iota dim = 0 : tensor<8450xi32>
  %0 = stablehlo.reshape %x : (tensor<2x65x65xi32>) -> tensor<8450xi32>
  %1 = stablehlo.convert %0 : (tensor<8450xi32>) -> tensor<8450xi32>
  %2 = stablehlo.multiply %1, %i : tensor<8450xi32>
  %3 = stablehlo.add %2, %1 : tensor<8450xi32>
  %4 = stablehlo.reduce(%3 init: %zero) applies stablehlo.add across dimensions = [0]
      : (tensor<8450xi32>, tensor<i32>) -> tensor<i32>
  return %4 : tensor<i32>
}

// -----

func.func @convolution() {
  %image = call @numbers_2x19x21x5xf32() : () -> tensor<2x19x21x5xf32>
  %kernel = call @numbers_3x3x5x18xf32() : () -> tensor<3x3x5x18xf32>
  %r = stablehlo.convolution(%image, %kernel) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f],
      window = {stride = [2, 1], pad = [[1, 1], [1, 1]]}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
      : (tensor<2x19x21x5xf32>, tensor<3x3x5x18xf32>) -> tensor<2x10x21x18xf32>
  %r_sum = call @checksum_2x10x21x18xf32(%r) : (tensor<2x10x21x18xf32>) -> tensor<i32>
  check.expect_eq_const %r_sum, dense<544023930> : tensor<i32>
  return
}

// Element i is i * 37 % 101 - 50.
func.func private @numbers_2x19x21x5xf32() -> tensor<2x19x21x5xf32> {
  %step = stablehlo.constant dense<37> : tensor<i32>
  %period = stablehlo.constant dense<101> : tensor<i32>
  %middle = stablehlo.constant dense<50> : tensor<i32>
  %i = stablehlo.iota dim = 0 : tensor<3990xi32>
  %steps = stablehlo.broadcast_in_dim %step, dims = [] : (tensor<i32>) -> tensor<3990xi32>
  %periods = stablehlo.broadcast_in_dim %period, dims = [] : (tensor<i32>) -> tensor<3990xi32>
  %middles = stablehlo.broadcast_in_dim %middle, dims = [] : (tensor<i32>) -> tensor<3990xi32>
  %0 = stablehlo.multiply %i, %steps : tensor<3990xi32>
  %1 = stablehlo.remainder %0, %periods : tensor<3990xi32>
  %2 = stablehlo.subtract %1, %middles : tensor<3990xi32>
  %3 = stablehlo.reshape %2 : (tensor<3990xi32>) -> tensor<2x19x21x5xi32>
  %4 = stablehlo.convert %3 : (tensor<2x19x21x5xi32>) -> tensor<2x19x21x5xf32>
  return %4 : tensor<2x19x21x5xf32>
}

// Element i is i * 37 % 101 - 50.
func.func private @numbers_3x3x5x18xf32() -> tensor<3x3x5x18xf32> {
  %step = stablehlo.constant dense<37> : tensor<i32>
  %period = stablehlo.constant dense<101> : tensor<i32>
  %middle = stablehlo.constant dense<50> : tensor<i32>
  %i = stablehlo.iota dim = 0 : tensor<810xi32>
  %steps = stablehlo.broadcast_in_dim %step, dims = [] : (tensor<i32>) -> tensor<810xi32>
  %periods = stablehlo.broadcast_in_dim %period, dims = [] : (tensor<i32>) -> tensor<810xi32>
  %middles = stablehlo.broadcast_in_dim %middle, dims = [] : (tensor<i32>) -> tensor<810xi32>
  %0 = stablehlo.multiply %i, %steps : tensor<810xi32>
  %1 = stablehlo.remainder %0, %periods : tensor<810xi32>
  %2 = stablehlo.subtract %1, %middles : tensor<810xi32>
  %3 = stablehlo.reshape %2 : (tensor<810xi32>) -> tensor<3x3x5x18xi32>
  %4 = stablehlo.convert %3 : (tensor<3x3x5x18xi32>) -> tensor<3x3x5x18xf32>
  return %4 : tensor<3x3x5x18xf32>
}

// The sum of (i + 1) * x[i], which wraps around.
func.func private @checksum_2x10x21x18xf32(%x: tensor<2x10x21x18xf32>) -> tensor<i32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %i = stablehlo.iota dim = 0 : tensor<7560xi32>
  %0 = stablehlo.reshape %x : (tensor<2x10x21x18xf32>) -> tensor<7560xf32>
  %1 = stablehlo.convert %0 : (tensor<7560xf32>) -> tensor<7560xi32>
  %2 = stablehlo.multiply %1, %i : tensor<7560xi32>
  %3 = stablehlo.add %2, %1 : tensor<7560xi32>
  %4 = stablehlo.reduce(%3 init: %zero) applies stablehlo.add across dimensions = [0]
      : (tensor<7560xi32>, tensor<i32>) -> tensor<i32>
  return %4 : tensor<i32>
}

// -----

// About half of the indices are negative: the gather clamps them and the scatter drops them.
func.func @gather_and_scatter_rows() {
  %table = call @numbers_43x37xf32() : () -> tensor<43x37xf32>
  %rows = call @numbers_130xi32() : () -> tensor<130xi32>
  %taken = "stablehlo.gather"(%table, %rows) {dimension_numbers = #stablehlo.gather<offset_dims =
      [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>,
      slice_sizes = array<i64: 1, 37>} : (tensor<43x37xf32>, tensor<130xi32>) -> tensor<130x37xf32>
  %r = "stablehlo.scatter"(%table, %rows, %taken) ({
  ^bb0(%p: tensor<f32>, %q: tensor<f32>):
    %pq = stablehlo.add %p, %q : tensor<f32>
    stablehlo.return %pq : tensor<f32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1],
      inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}
      : (tensor<43x37xf32>, tensor<130xi32>, tensor<130x37xf32>) -> tensor<43x37xf32>
  %r_sum = call @checksum_43x37xf32(%r) : (tensor<43x37xf32>) -> tensor<i32>
  check.expect_eq_const %r_sum, dense<-158624> : tensor<i32>
  return
}

// Element i is i * 37 % 101 - 50.
func.func private @numbers_43x37xf32() -> tensor<43x37xf32> {
  %step = stablehlo.constant dense<37> : tensor<i32>
  %period = stablehlo.constant dense<101> : tensor<i32>
  %middle = stablehlo.constant dense<50> : tensor<i32>
  %i = stablehlo.iota dim = 0 : tensor<1591xi32>
  %steps = stablehlo.broadcast_in_dim %step, dims = [] : (tensor<i32>) -> tensor<1591xi32>
  %periods = stablehlo.broadcast_in_dim %period, dims = [] : (tensor<i32>) -> tensor<1591xi32>
  %middles = stablehlo.broadcast_in_dim %middle, dims = [] : (tensor<i32>) -> tensor<1591xi32>
  %0 = stablehlo.multiply %i, %steps : tensor<1591xi32>
  %1 = stablehlo.remainder %0, %periods : tensor<1591xi32>
  %2 = stablehlo.subtract %1, %middles : tensor<1591xi32>
  %3 = stablehlo.reshape %2 : (tensor<1591xi32>) -> tensor<43x37xi32>
  %4 = stablehlo.convert %3 : (tensor<43x37xi32>) -> tensor<43x37xf32>
  return %4 : tensor<43x37xf32>
}

// Element i is i * 37 % 101 - 50.
func.func private @numbers_130xi32() -> tensor<130xi32> {
  %step = stablehlo.constant dense<37> : tensor<i32>
  %period = stablehlo.constant dense<101> : tensor<i32>
  %middle = stablehlo.constant dense<50> : tensor<i32>
  %i = stablehlo.iota dim = 0 : tensor<130xi32>
  %steps = stablehlo.broadcast_in_dim %step, dims = [] : (tensor<i32>) -> tensor<130xi32>
  %periods = stablehlo.broadcast_in_dim %period, dims = [] : (tensor<i32>) -> tensor<130xi32>
  %middles = stablehlo.broadcast_in_dim %middle, dims = [] : (tensor<i32>) -> tensor<130xi32>
  %0 = stablehlo.multiply %i, %steps : tensor<130xi32>
  %1 = stablehlo.remainder %0, %periods : tensor<130xi32>
  %2 = stablehlo.subtract %1, %middles : tensor<130xi32>
  %3 = stablehlo.reshape %2 : (tensor<130xi32>) -> tensor<130xi32>
  return %3 : tensor<130xi32>
}

// The sum of (i + 1) * x[i], which wraps around.
func.func private @checksum_43x37xf32(%x: tensor<43x37xf32>) -> tensor<i32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %i = stablehlo.iota dim = 0 : tensor<1591xi32>
  %0 = stablehlo.reshape %x : (tensor<43x37xf32>) -> tensor<1591xf32>
  %1 = stablehlo.convert %0 : (tensor<1591xf32>) -> tensor<1591xi32>
  %2 = stablehlo.multiply %1, %i : tensor<1591xi32>
  %3 = stablehlo.add %2, %1 : tensor<1591xi32>
  %4 = stablehlo.reduce(%3 init: %zero) applies stablehlo.add across dimensions = [0]
      : (tensor<1591xi32>, tensor<i32>) -> tensor<i32>
  return %4 : tensor<i32>
}

// -----

func.func @stable_argsort() {
  %x = call @numbers_3x1500xi32() : () -> tensor<3x1500xi32>
  %index = stablehlo.iota dim = 1 : tensor<3x1500xi32>
  %sorted, %order = "stablehlo.sort"(%x, %index) ({
  ^bb0(%p: tensor<i32>, %q: tensor<i32>, %i: tensor<i32>, %j: tensor<i32>):
    %before = stablehlo.compare LT, %p, %q, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %before : tensor<i1>
  }) {dimension = 1 : i64, is_stable = true}
      : (tensor<3x1500xi32>, tensor<3x1500xi32>) -> (tensor<3x1500xi32>, tensor<3x1500xi32>)
  %order_sum = call @checksum_3x1500xi32(%order) : (tensor<3x1500xi32>) -> tensor<i32>
  check.expect_eq_const %order_sum, dense<-990524408> : tensor<i32>
  return
}

// Element i is i * 37 % 101 - 50.
func.func private @numbers_3x1500xi32() -> tensor<3x1500xi32> {
  %step = stablehlo.constant dense<37> : tensor<i32>
  %period = stablehlo.constant dense<101> : tensor<i32>
  %middle = stablehlo.constant dense<50> : tensor<i32>
  %i = stablehlo.iota dim = 0 : tensor<4500xi32>
  %steps = stablehlo.broadcast_in_dim %step, dims = [] : (tensor<i32>) -> tensor<4500xi32>
  %periods = stablehlo.broadcast_in_dim %period, dims = [] : (tensor<i32>) -> tensor<4500xi32>
  %middles = stablehlo.broadcast_in_dim %middle, dims = [] : (tensor<i32>) -> tensor<4500xi32>
  %0 = stablehlo.multiply %i, %steps : tensor<4500xi32>
  %1 = stablehlo.remainder %0, %periods : tensor<4500xi32>
  %2 = stablehlo.subtract %1, %middles : tensor<4500xi32>
  %3 = stablehlo.reshape %2 : (tensor<4500xi32>) -> tensor<3x1500xi32>
  return %3 : tensor<3x1500xi32>
}

// The sum of (i + 1) * x[i], which wraps around.
func.func private @checksum_3x1500xi32(%x: tensor<3x1500xi32>) -> tensor<i32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %i = stablehlo.iota dim = 0 : tensor<4500xi32>
  %0 = stablehlo.reshape %x : (tensor<3x1500xi32>) -> tensor<4500xi32>
  %1 = stablehlo.convert %0 : (tensor<4500xi32>) -> tensor<4500xi32>
  %2 = stablehlo.multiply %1, %i : tensor<4500xi32>
  %3 = stablehlo.add %2, %1 : tensor<4500xi32>
  %4 = stablehlo.reduce(%3 init: %zero) applies stablehlo.add across dimensions = [0]
      : (tensor<4500xi32>, tensor<i32>) -> tensor<i32>
  return %4 : tensor<i32>
}

// -----

// Neither side is a multiple of a vector's lanes, so the last squares overhang both edges.
func.func @ragged_transpose() {
  %step = stablehlo.constant dense<1> : tensor<i32>
  %steps = stablehlo.broadcast_in_dim %step, dims = [] : (tensor<i32>) -> tensor<630xi32>
  %count = stablehlo.iota dim = 0 : tensor<630xi32>
  %flat = stablehlo.multiply %count, %steps : tensor<630xi32>
  %x = stablehlo.reshape %flat : (tensor<630xi32>) -> tensor<70x9xi32>
  %got = stablehlo.transpose %x, dims = [1, 0] : (tensor<70x9xi32>) -> tensor<9x70xi32>
  %row = stablehlo.iota dim = 0 : tensor<9x70xi32>
  %column = stablehlo.iota dim = 1 : tensor<9x70xi32>
  %nine = stablehlo.constant dense<9> : tensor<9x70xi32>
  %start = stablehlo.multiply %column, %nine : tensor<9x70xi32>
  %wanted = stablehlo.add %start, %row : tensor<9x70xi32>
  check.expect_eq %got, %wanted : tensor<9x70xi32>
  func.return
}
