//! Stacks whose frames depend on the lines round them.

use crate::{Rules, scan_text};

/// The frames of a log's one crash, those of its further stacks last.
fn frames_in(log: &str) -> Vec<String> {
    let crashes = scan_text(log, &Rules::default()).crashes;
    let [crash] = &crashes[..] else {
        panic!("not one crash: {crashes:#?}");
    };
    let others = crash.other_stacks.iter().flat_map(|stack| &stack.frames);
    let frames = crash.frames.iter().chain(others);
    frames.map(ToString::to_string).collect()
}

#[test]
fn reads_swift_on_linux() {
    let log = r#"*** Signal 11: Backtracing from 0x7f31c2e04a10... done ***

*** Program crashed: Bad pointer dereference at 0x0000000000000008 ***

Thread 0 "shop" crashed:

0               0x00007f31c2e04a10 cart_add + 113 in libcart.so
1 [ra]          0x00007f31c2e04b10 <unknown> in libcart.so
2 [inlined]     0x000055ed717b8406 Cart.add<A>(_:count:) in shop at /src/Cart.swift:42:15
3 [ra]          0x000055ed717b8506 closure #1 in Till.open() + 26 in shop at /src/Till.swift:9:3
4 [ra]          0x000055ed717b8606 Till.total.getter + 8 in shop
5 [ra] [system] 0x000055ed717b8706 main + 12 in shop at /<compiler-generated>"#;
    let frames = [
        "cart_add in libcart.so",
        "?? in libcart.so",
        "Cart.add at /src/Cart.swift:42",
        "Till.open at /src/Till.swift:9",
        "Till.total.getter in shop",
        "main at /<compiler-generated>",
    ];
    assert_eq!(frames_in(log), frames);
}

#[test]
fn reads_miri_between_its_listings() {
    let log = "error: Undefined Behavior: memory access failed: alloc7 has been freed
  --> src/cart.rs:41:9
   |
41 |         *self.last
   |         ^^^^^^^^^^ memory access failed
   |
   = help: this indicates a bug in the program
   = help: see the reference
   = note: BACKTRACE:
   = note: inside `shop::Cart::<u8>::last` at src/cart.rs:41:9: 41:19
note: inside `<shop::Till as std::ops::Drop>::drop`
  --> src/till.rs:9:5
   |
9  |     cart.last();
   |     ^^^^^^^^^^^
   = note: inside closure at src/main.rs:3:5";
    let frames = [
        "shop::Cart::last at src/cart.rs:41",
        "shop::Till::drop at src/till.rs:9",
        "?? at src/main.rs:3",
    ];
    assert_eq!(frames_in(log), frames);
}

#[test]
fn reads_the_c_frames_of_cgo() {
    let log = "SIGSEGV: segmentation violation
signal arrived during cgo execution

goroutine 1 [syscall]:
non-Go function
\tpc=0x7f31c2e04a10
cart_add
\t/src/cart.c:88 pc=0x4a1b2c
example.org/shop.(*Cart[...]).Add(0xc000012345, {0x4b2c10, 0x5})
\t/src/cart.go:29 +0xd0 fp=0xc00004ff50 sp=0xc00004ff28 pc=0x4a0cd0
FAIL";
    let frames = [
        "??",
        "cart_add at /src/cart.c:88",
        "example.org/shop.(*Cart).Add at /src/cart.go:29",
    ];
    assert_eq!(frames_in(log), frames);
}

#[test]
fn reads_frames_that_are_only_names() {
    let log = "[2025-03-04 10:00:00,123 C 812 812] till.cc:70:  Check failed: is_open
*** StackTrace Information ***
    shop::Till::Settle()
    shop::(anonymous namespace)::Close()::{lambda()#1}::operator()()
    std::_Function_handler<>::_M_invoke()
see the manual of shop::Till::Settle()";
    let frames = [
        "shop::Till::Settle",
        "shop::Close",
        "std::_Function_handler::_M_invoke",
    ];
    assert_eq!(frames_in(log), frames);
}

#[test]
fn reads_frames_in_a_box() {
    for (left, right) in [("│ ", "   │"), ("   │ ┃ ", ""), ("web  │ ", "")] {
        let lines = [
            "Received signal 11",
            " 1: 0x55d465fd8ac8 shop::Cart::add(int) [/opt/shop]",
            "/opt/shop(till_open+0x1c)[0x55d465fd9ac8]",
        ];
        let log = lines.map(|line| format!("{left}{line}{right}\n")).concat();
        assert_eq!(
            frames_in(&log),
            ["shop::Cart::add in shop", "till_open in shop"],
            "{log}"
        );
    }
}

#[test]
fn reads_both_stacks_of_mono() {
    let log = "Got a SIGSEGV while executing native code. This usually indicates
\tNative stacktrace:
\t0x10252e659 - /opt/shop/libcart.dylib : cart_add
\t0x7f31c2e04a10 - /usr/bin/mono : (null)
\t0x41a2b3c4 - Unknown
\tManaged Stacktrace:
\t  at <unknown> <0xffffffff>
\t  at Shop.Native:cart_add <0x000a2>
\t  at (wrapper managed-to-native) Shop.Cart.Add (intptr,int) <0x00057>";
    let frames = [
        "cart_add in libcart.dylib",
        "?? in mono",
        "Shop.Native:cart_add",
        "Shop.Cart.Add",
    ];
    assert_eq!(frames_in(log), frames);
}
