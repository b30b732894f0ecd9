//! The syntax of each tool, and what only looks like a frame or a function.

mod stacks;

use super::*;

#[test]
fn reads_the_syntax_of_each_tool() {
    let in_source = [
        "    #1 0x55d465fd8ac8 in shop::Cart::add(int) src/cart.cc:88:14",
        "    #1 shop::Cart::add(int) src/cart.cc:88 (libshop.so+0xc33c) (BuildId: 8e80)",
        "#1  0x00007f47d7c7808e in shop::Cart::add (this=0x7ffe, n=1) at src/cart.cc:88",
        "#1  shop::Cart::add (this=<optimized out>) at src/cart.cc:88",
        "   by 0x4A23DA1: shop::Cart::add(int) (src/cart.cc:88)",
        "  frame #1: 0x000000010c4a20ab shop`run() [inlined] shop::Cart::add(n=1) at src/cart.cc:88:3 [opt]",
        " 1 0x0000000000402f10 shop::Cart::add()  src/cart.cc:88",
        " 1# shop::Cart::add(int) at src/cart.cc:88",
        "#1 (inlined) in shop::Cart::add(int) at src/cart.cc:88:3",
        "#1 0x55d465fd8ac8 shop::Cart::add() [src/cart.cc:88:14]",
        " 2: 00007FF6548D74E6 shop::Cart::add+42 [src/cart.cc]:L88",
        r#"#3    Source "src/cart.cc", line 88, in shop::Cart::add [0x55d465fd8ac8]"#,
        "3. src/cart.cc:88: shop::Cart::add(int) @ 0x0f2c1a in /usr/bin/shop",
        "shop.dll!shop::Cart::add+0x12 [src/cart.cc @ 88]",
        " 1  libshop.so!shop::Cart::add(int) [src/cart.cc : 88 + 0x4]",
        "#1   ./shop() [0x5a1b2c] shop::Cart::add(int) src/cart.cc:88",
        "src/cart.cc:88:5: 0x1034a5 in shop::Cart::add (shop)",
        "shop       0000000000403C2E  shop::Cart::add        88  src/cart.cc",
    ];
    let in_module = [
        "/opt/libshop.so(_ZN4shop4Cart3addEi+0xa4)[0x7f53320419d5]",
        "[bt] (3) /opt/libshop.so(shop::Cart::add(int)+0x5a) [0x7f513b0d98f1]",
        "[ 6] ./libshop.so(_ZN4shop4Cart3addEi-0x2f10)[0x3f136d37f80d]",
        "#1 0x00007f46232f5c73 in shop::Cart::add(int) () from /opt/libshop.so",
        "frame #1: shop::Cart::add(int) + 0x9d (0x7f3cb2ab7411 in /opt/libshop.so)",
        "  #05  pc 0000000000002f10  /system/libshop.so (shop::Cart::add(int)+112)",
        "1   libshop.so        0x00007f57317675e7 shop::Cart::add(int) + 47",
        "C  [libshop.so+0x2f10]  shop::Cart::add(int)+0x4",
        " 4: 0x102c6ed3d shop::Cart::add(int) [/opt/libshop.so]",
        r"  0x3985972\tshop::Cart::add(int) [libshop.so+60316018]",
        "[4] shop::Cart::add(int)+0x42(0x7f70b5010852) in /opt/libshop.so",
    ];
    let name_only = [
        "    @     0x7fb25f127ae6  shop::Cart::add()",
        "    @     0x7f1eb2dca1a6         80  shop::Cart::add()",
        "    @ 00000000004d1a2b _ZN4shop4Cart3addEi",
        "#1: shop::Cart::add() [0x1534ca2]",
        "5   shop::Cart::add(int) const",
        "  12: shop::Cart::add",
        " 3: (shop::Cart::add(std::pair<int, int>) const+0x91) [0x562cbdfcaa61]",
        "  pc 0x000055d465fd8ac8 fp 0x00007ffd465fd8a0 shop::Cart::add(int)+0x18",
    ];
    for (lines, shown) in [
        (&in_source[..], "shop::Cart::add at src/cart.cc:88"),
        (&in_module[..], "shop::Cart::add in libshop.so"),
        (&name_only[..], "shop::Cart::add"),
    ] {
        for line in lines {
            let frame = parse_native(line).map(|call| call.frame.to_string());
            assert_eq!(frame.as_deref(), Some(shown), "{line}");
        }
    }
}

#[test]
fn a_program_and_a_function_are_told_apart_before_brackets() {
    for (line, shown) in [
        (
            "1. shop(Cart::add(int) const+0x27) [0x11dc05c]",
            "Cart::add in shop",
        ),
        ("shop *:7000(add+0x68)[0x418a88]", "add in shop"),
        (
            "shop 10.0.0.2:7000 [cluster](add+0x68)[0x418a88]",
            "add in shop",
        ),
        (
            "shop unixsocket:/run/shop(add+0x68)[0x418a88]",
            "add in shop",
        ),
        (
            "shop: bob ::1(5432) idle(add+0x68) [0x418a88]",
            "add in shop",
        ),
        ("./shop *:7000[0x418a88]", "?? in shop+0x418a88"),
        ("#1 add() [0x418a88]", "add"),
        (
            "    #1 add(int) cart.cc:88 (shop+0xc33c)",
            "add at cart.cc:88",
        ),
        (
            "    #1 0x55d465fd8ac8 in add(int) (shop+0xc33c)",
            "add in shop",
        ),
    ] {
        assert_eq!(parse_native(line).unwrap().frame.to_string(), shown);
    }
}

#[test]
fn a_frame_without_a_name_keeps_its_offset() {
    for line in [
        "./shop(+0x2a879)[0x558a2ba418ba]",
        "    #8 0x7f0e6c450859  (/opt/shop+0x2a879)",
        "/opt/shop[0x2a879]",
        "shop() [0x2a879]",
        "C  [shop+0x2a879]",
        " 3  shop + 0x2a879",
        "#2  0x00007f31c2e04a10 n/a (shop + 0x2a879)",
        "[3] ./shop() [0x2a879] (??:0)",
        "3   shop        0x000000010252e659 shop + 174201",
        "3   shop        0x000000010252e659 _mh_execute_header + 174201",
    ] {
        assert_eq!(
            parse_native(line).unwrap().frame.to_string(),
            "?? in shop+0x2a879"
        );
    }
}

#[test]
fn other_lines_of_a_report_are_no_frames() {
    for line in [
        "  0x0c0f846c2896: fa fa fd fd fa fa",
        "0x60154a628e01 is located 0 bytes inside of 16-byte region",
        "    0x19187a4e6 <+12>: movq   (%rax), %rdi",
        "1.\tCode generation",
        "44\t./nptl/pthread_kill.c: No such file or directory.",
        "in expression starting at /src/runtests.jl:8",
        "/usr/bin/make",
        "",
    ] {
        assert_eq!(parse_native(line), None, "{line}");
    }
}

/// Each line's frame, as it displays.
#[track_caller]
fn assert_frames(cases: &[(&str, &str)]) {
    for &(line, shown) in cases {
        let frame = parse_native(line).map(|call| call.frame.to_string());
        assert_eq!(frame.as_deref(), Some(shown), "{line}");
    }
}

#[test]
fn addr2line_may_add_a_name_or_nothing() {
    assert_frames(&[
        (
            "#0   /lib/libc.so.6(+0x4a10) [0x7f31c2e04a10] ??\t??:0",
            "?? in libc.so.6+0x4a10",
        ),
        (
            "#1   /lib/libc.so.6(gsignal+0x37) [0x7f31c2e04b37] ?? ??:0",
            "gsignal in libc.so.6",
        ),
        ("#2   ./shop() [0x4a1b2c] ?? ??:0", "?? in shop+0x4a1b2c"),
        (
            "#3   /opt/libshop.so(+0x91c) [0x7f31c2e0491c] cart_add\t??:?",
            "cart_add in libshop.so",
        ),
        (
            "#4   ./shop() [0x4a1b2c] cart_add\t/src/cart.c:88",
            "cart_add at /src/cart.c:88",
        ),
        ("  5\t0x0000000000402fe7: cart_add at ??:?", "cart_add"),
        ("  6\t0x00007f31c2e04a10: ?? ??:0", "??"),
    ]);
}

#[test]
fn an_address_or_a_path_is_no_function() {
    for symbol in [
        "0x7f31c2e04a10",
        "00007FF64A6A2A81",
        "ffffa9e4c968",
        "/opt/shop/bin/sho",
        "src/cart/pri",
        r"C:\shop\shop",
        "libshop.so.2",
        "cart.cc",
        "file:///opt/shop/till.js:15:12",
    ] {
        assert_eq!(function_name(symbol), None, "{symbol}");
    }
}

#[test]
fn a_name_that_was_cut_short_is_no_name() {
    assert_frames(&[
        (" 7: 0x7f31c2e04a10 shop::Cart::AddIt...", "??"),
        (" 7: 0x7f31c2e04a10 shop::Ca…", "??"),
        (" 7# shop::Cart::Ad", "??"),
        ("    #7 0x7f31c2e04a10 in cart_ad", "??"),
        ("   by 0x4A23DA1: cart_ad", "??"),
    ]);
}

#[test]
fn a_name_outlives_a_cut_that_comes_after_it() {
    for rest in [
        "(int, shop::It...",
        " ../src/ca",
        " /src/",
        " (/opt/sho",
        " at",
        " () from /opt/",
    ] {
        let line = format!("    #7 0x7f31c2e04a10 in cart_add{rest}");
        let function = parse_native(&line).unwrap().frame.function;
        assert_eq!(function.as_deref(), Some("cart_add"), "{line}");
    }
}

#[test]
fn the_nearest_export_on_windows_is_not_the_function() {
    assert_frames(&[
        (" 2: 00007FF6548D74E6 shop_version+67398", "??"),
        (" 3: 00007FF6548D74E6 shop::Open+331", "??"),
        ("shop.dll!PyInit_shop+0x5a21", "?? in shop.dll"),
        (
            "C  [shop.dll+0x9f10]  Java_Shop_open+0x7e40",
            "?? in shop.dll+0x9f10",
        ),
        (" 4# PyInit_shop in shop", "?? in shop"),
        ("\tshop_version [0x00007FF6548D74E6+67398]", "??"),
        (
            "00007FFB1A2B3C4D00007FFB1A2A0000 shop.dll!shop::Open [<unknown file> @ <unknown line number>]",
            "?? in shop.dll",
        ),
        (
            "00007FFB1A2B3C4D00007FFB1A2B3C00 shop.dll!shop::Open [<unknown file> @ <unknown line number>]",
            "shop::Open in shop.dll",
        ),
        ("shop.dll!cart_add+0x21", "cart_add in shop.dll"),
        (
            "shop.dll!cart_run+0x5a21 [cart.c @ 88]",
            "cart_run at cart.c:88",
        ),
        (
            "/opt/libshop.so(cart_run+0x5a21)[0x7f31c2e04a10]",
            "cart_run in libshop.so",
        ),
    ]);
}

#[test]
fn a_heading_with_a_thread_id_is_no_frame() {
    for line in ["68302 bio_flush", " 1 shop-server", "3 passed", "#3 CACHED"] {
        assert_eq!(parse_native(line), None, "{line}");
    }
}

#[test]
fn a_name_that_gdb_took_for_ada_gets_its_underscores_back() {
    assert_frames(&[
        ("#8  0x000056125a80f1eb in shop.free ()", "shop__free"),
        (
            "#8  0x000056125a80f1eb in shop.poll_io.part ()",
            "shop__poll_io",
        ),
        (
            "#8  0x000056125a80f1eb in shop.free[cold] () from /lib/libshop.so",
            "shop__free in libshop.so",
        ),
        ("#8  0x000056125a80f1eb in cart_add.isra ()", "cart_add"),
        (
            "#8  0x000056125a80f1eb in runtime.goexit ()",
            "runtime.goexit",
        ),
        (
            "#8  0x000056125a80f1eb in shop.open () at shop.go:8",
            "shop.open at shop.go:8",
        ),
    ]);
}

#[test]
fn a_block_or_a_closure_is_a_frame_on_macos() {
    assert_frames(&[
        (
            "3   shop   0x000000010252e659 __25-[Cart add:]_block_invoke + 41",
            "-[Cart add:] in shop",
        ),
        (
            "3   shop   0x000000010252e659 closure #1 (Swift.Int) -> () in shop.Cart.add() -> () + 41",
            "shop.Cart.add in shop",
        ),
    ]);
}
