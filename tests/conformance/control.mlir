// Control flow, calls, and regions that do more than one op.

// The steps from 27 to 1: halve an even number, and take an odd one to 3n + 1.
func.func @while_around_if() {
  %start = stablehlo.constant dense<27> : tensor<i32>
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %three = stablehlo.constant dense<3> : tensor<i32>
  %last, %steps = "stablehlo.while"(%start, %zero) ({
  ^bb0(%n: tensor<i32>, %count: tensor<i32>):
    %more = stablehlo.compare NE, %n, %one : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  }, {
  ^bb0(%n: tensor<i32>, %count: tensor<i32>):
    %bit = stablehlo.and %n, %one : tensor<i32>
    %odd = stablehlo.compare EQ, %bit, %one : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %next = "stablehlo.if"(%odd) ({
      %tripled = stablehlo.multiply %n, %three : tensor<i32>
      %up = stablehlo.add %tripled, %one : tensor<i32>
      stablehlo.return %up : tensor<i32>
    }, {
      %down = stablehlo.shift_right_logical %n, %one : tensor<i32>
      stablehlo.return %down : tensor<i32>
    }) : (tensor<i1>) -> tensor<i32>
    %counted = stablehlo.add %count, %one : tensor<i32>
    stablehlo.return %next, %counted : tensor<i32>, tensor<i32>
  }) : (tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
  check.expect_eq_const %last, dense<1> : tensor<i32>
  check.expect_eq_const %steps, dense<111> : tensor<i32>
  return
}

// -----

// The tensors trade places at each step, and the results must not overwrite what is still read.
func.func @while_that_swaps() {
  %a = stablehlo.constant dense<[0.0, 2.0, 1.0]> : tensor<3xf32>
  %b = stablehlo.constant dense<[1.0, 1.0, -3.0]> : tensor<3xf32>
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %limit = stablehlo.constant dense<7> : tensor<i32>
  %i, %x, %y = "stablehlo.while"(%zero, %a, %b) ({
  ^bb0(%n: tensor<i32>, %p: tensor<3xf32>, %q: tensor<3xf32>):
    %more = stablehlo.compare LT, %n, %limit : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  }, {
  ^bb0(%n: tensor<i32>, %p: tensor<3xf32>, %q: tensor<3xf32>):
    %next = stablehlo.add %n, %one : tensor<i32>
    %reversed = stablehlo.reverse %p, dims = [0] : tensor<3xf32>
    %sum = stablehlo.add %reversed, %q : tensor<3xf32>
    stablehlo.return %next, %q, %sum : tensor<i32>, tensor<3xf32>, tensor<3xf32>
  }) : (tensor<i32>, tensor<3xf32>, tensor<3xf32>) -> (tensor<i32>, tensor<3xf32>, tensor<3xf32>)
  check.expect_eq_const %x, dense<[-7.0, 29.0, -11.0]> : tensor<3xf32>
  check.expect_eq_const %y, dense<[-12.0, 47.0, -17.0]> : tensor<3xf32>
  check.expect_eq_const %a, dense<[0.0, 2.0, 1.0]> : tensor<3xf32>
  return
}

// -----

func.func @while_that_never_runs() {
  %x = stablehlo.constant dense<[4, 5]> : tensor<2xi8>
  %no = stablehlo.constant dense<false> : tensor<i1>
  %r = "stablehlo.while"(%x) ({
  ^bb0(%p: tensor<2xi8>):
    stablehlo.return %no : tensor<i1>
  }, {
  ^bb0(%p: tensor<2xi8>):
    %doubled = stablehlo.add %p, %p : tensor<2xi8>
    stablehlo.return %doubled : tensor<2xi8>
  }) : (tensor<2xi8>) -> tensor<2xi8>
  check.expect_eq_const %r, dense<[4, 5]> : tensor<2xi8>
  return
}

// -----

// An index out of range takes the last branch.
func.func @case_and_call() {
  %x = stablehlo.constant dense<[3.0, -4.0]> : tensor<2xf32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %minus_one = stablehlo.constant dense<-1> : tensor<i32>
  %squared = call @branch(%one, %x) : (tensor<i32>, tensor<2xf32>) -> tensor<2xf32>
  check.expect_eq_const %squared, dense<[9.0, 16.0]> : tensor<2xf32>
  %unchanged = call @branch(%minus_one, %x) : (tensor<i32>, tensor<2xf32>) -> tensor<2xf32>
  check.expect_eq_const %unchanged, dense<[3.0, -4.0]> : tensor<2xf32>
  return
}

func.func private @branch(%index: tensor<i32>, %x: tensor<2xf32>) -> tensor<2xf32> {
  %r = "stablehlo.case"(%index) ({
    %negated = stablehlo.negate %x : tensor<2xf32>
    stablehlo.return %negated : tensor<2xf32>
  }, {
    %squared = stablehlo.multiply %x, %x : tensor<2xf32>
    stablehlo.return %squared : tensor<2xf32>
  }, {
    stablehlo.return %x : tensor<2xf32>
  }) : (tensor<i32>) -> tensor<2xf32>
  return %r : tensor<2xf32>
}

// -----

func.func @composite() {
  %x = stablehlo.constant dense<[1, -2, 3]> : tensor<3xi32>
  %r = stablehlo.composite "example.double" %x {decomposition = @double}
      : (tensor<3xi32>) -> tensor<3xi32>
  check.expect_eq_const %r, dense<[2, -4, 6]> : tensor<3xi32>
  return
}

func.func private @double(%x: tensor<3xi32>) -> tensor<3xi32> {
  %r = stablehlo.add %x, %x : tensor<3xi32>
  return %r : tensor<3xi32>
}

// -----

func.func @map_that_captures() {
  %x = stablehlo.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>
  %y = stablehlo.constant dense<[[0.5, 1.0], [-2.0, 4.0]]> : tensor<2x2xf32>
  %bias = stablehlo.constant dense<100.0> : tensor<f32>
  %r = "stablehlo.map"(%x, %y) ({
  ^bb0(%p: tensor<i32>, %q: tensor<f32>):
    %real = stablehlo.convert %p : (tensor<i32>) -> tensor<f32>
    %product = stablehlo.multiply %real, %q : tensor<f32>
    %biased = stablehlo.add %product, %bias : tensor<f32>
    stablehlo.return %biased : tensor<f32>
  }) {dimensions = array<i64: 0, 1>} : (tensor<2x2xi32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  check.expect_eq_const %r, dense<[[100.5, 102.0], [94.0, 116.0]]> : tensor<2x2xf32>
  return
}

// -----

func.func @map_that_looks_up() {
  %keys = stablehlo.constant dense<[2, 0, 1, 2]> : tensor<4xi32>
  %table = stablehlo.constant dense<[0.5, -8.0, 3.0]> : tensor<3xf32>
  %r = "stablehlo.map"(%keys) ({
  ^bb0(%key: tensor<i32>):
    %entry = stablehlo.dynamic_slice %table, %key, sizes = [1]
        : (tensor<3xf32>, tensor<i32>) -> tensor<1xf32>
    %scalar = stablehlo.reshape %entry : (tensor<1xf32>) -> tensor<f32>
    stablehlo.return %scalar : tensor<f32>
  }) {dimensions = array<i64: 0>} : (tensor<4xi32>) -> tensor<4xf32>
  check.expect_eq_const %r, dense<[3.0, 0.5, -8.0, 3.0]> : tensor<4xf32>
  return
}

// -----

// Euclid's algorithm as the body of a reduction.
func.func @reduce_with_a_loop() {
  %x = stablehlo.constant dense<[[84, 36, 120], [35, 0, 49]]> : tensor<2x3xi32>
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %r = "stablehlo.reduce"(%x, %zero) ({
  ^bb0(%p: tensor<i32>, %q: tensor<i32>):
    %divisor, %nothing = "stablehlo.while"(%p, %q) ({
    ^bb0(%a: tensor<i32>, %b: tensor<i32>):
      %more = stablehlo.compare NE, %b, %zero : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %more : tensor<i1>
    }, {
    ^bb0(%a: tensor<i32>, %b: tensor<i32>):
      %rest = stablehlo.remainder %a, %b : tensor<i32>
      stablehlo.return %b, %rest : tensor<i32>, tensor<i32>
    }) : (tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
    stablehlo.return %divisor : tensor<i32>
  }) {dimensions = array<i64: 1>} : (tensor<2x3xi32>, tensor<i32>) -> tensor<2xi32>
  check.expect_eq_const %r, dense<[12, 7]> : tensor<2xi32>
  return
}

// -----

func.func @scatter_that_captures() {
  %x = stablehlo.constant dense<[1, 2, 3]> : tensor<3xi32>
  %slots = stablehlo.constant dense<[0, 2, 0, 0]> : tensor<4xi32>
  %updates = stablehlo.constant dense<[5, 6, 7, 8]> : tensor<4xi32>
  %modulus = stablehlo.constant dense<11> : tensor<i32>
  %r = "stablehlo.scatter"(%x, %slots, %updates) ({
  ^bb0(%old: tensor<i32>, %update: tensor<i32>):
    %product = stablehlo.multiply %old, %update : tensor<i32>
    %rest = stablehlo.remainder %product, %modulus : tensor<i32>
    stablehlo.return %rest : tensor<i32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0],
      scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}
      : (tensor<3xi32>, tensor<4xi32>, tensor<4xi32>) -> tensor<3xi32>
  check.expect_eq_const %r, dense<[5, 2, 7]> : tensor<3xi32>
  return
}

// -----

func.func @sort_with_a_branch() {
  %x = stablehlo.constant dense<[3, -1, 4, 1, -5]> : tensor<5xi32>
  %descending = stablehlo.constant dense<true> : tensor<i1>
  %r = "stablehlo.sort"(%x) ({
  ^bb0(%p: tensor<i32>, %q: tensor<i32>):
    %before = "stablehlo.if"(%descending) ({
      %above = stablehlo.compare GT, %p, %q : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %above : tensor<i1>
    }, {
      %below = stablehlo.compare LT, %p, %q : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %below : tensor<i1>
    }) : (tensor<i1>) -> tensor<i1>
    stablehlo.return %before : tensor<i1>
  }) {dimension = 0 : i64} : (tensor<5xi32>) -> tensor<5xi32>
  check.expect_eq_const %r, dense<[4, 3, 1, -1, -5]> : tensor<5xi32>
  return
}

// -----

// From the right, each output is the carry so far, and the carry becomes x - carry.
func.func @scan() {
  %x = stablehlo.constant dense<[[1, 2, 4], [10, 20, 40]]> : tensor<2x3xi32>
  %start = stablehlo.constant dense<[0, 5]> : tensor<2xi32>
  %outputs, %last = "chlo.scan"(%x, %start) ({
  ^bb0(%column: tensor<2xi32>, %carry: tensor<2xi32>):
    %next = stablehlo.subtract %column, %carry : tensor<2xi32>
    stablehlo.return %carry, %next : tensor<2xi32>, tensor<2xi32>
  }) {dimension = 1 : i64, is_reverse = true,
      operandSegmentSizes = array<i32: 1, 1>, resultSegmentSizes = array<i32: 1, 1>}
      : (tensor<2x3xi32>, tensor<2xi32>) -> (tensor<2x3xi32>, tensor<2xi32>)
  check.expect_eq_const %outputs, dense<[[-2, 4, 0], [-15, 35, 5]]> : tensor<2x3xi32>
  check.expect_eq_const %last, dense<[3, 25]> : tensor<2xi32>
  return
}
