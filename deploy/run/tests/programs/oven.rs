//! Ends in the way that its first argument names.

use std::hint::black_box;

#[inline(never)]
fn read_heat(sensor: *const i32) -> i32 {
    unsafe { sensor.read_volatile() + 1 }
}

#[inline(never)]
fn stack_racks(count: u64) -> u64 {
    match black_box(true) {
        true => stack_racks(count + 1) + black_box([count; 32])[0],
        false => 0,
    }
}

fn main() {
    match std::env::args().nth(1).as_deref() {
        Some("deep") => println!("{}", stack_racks(0)),
        _ => println!("{}", read_heat(black_box(8 as *const i32))),
    }
}
