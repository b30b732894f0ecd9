//! Reduces a symbol to the name that every compiler and tool would agree on.

use cpp_demangle::{DemangleOptions, Symbol};
use msvc_demangler::DemangleFlags;

use crate::lazy_regex::LazyRegex;

/// Demangling can take time and memory far beyond the symbol's size.
const MAX_MANGLED_BYTES: usize = 2048;
const MAX_MSVC_BYTES: usize = 400;

static UNKNOWN: LazyRegex = LazyRegex::new(concat!(
    r"^(?:\?+(?: ?\(.*)?$|[(<\[]?(?i:unknown|null|no symbol|redacted|n/a)(?: function)?(?:[)>\]]|$| \()",
    r"|_*lldb_unnamed_symbol|UnknownInlinedFun|error\(-?\d+\)|\()",
));
/// An address or another number, a path, the name of a file, and a name that was cut short.
static NO_FUNCTION: LazyRegex = LazyRegex::new(concat!(
    r"^(?:[\d/]|\.+/|[0-9A-Fa-f]{8,}$|.*(?:\\|:/|:\d|\.\.$|\xE2\x80\xA6$)|.*/[^.]*$",
    r"|[^:]*\.(?:c|cc|cpp|cxx|h|hpp|rs|so|dll|dylib|exe)[.\d]*$)",
));
static NOISE: LazyRegex = LazyRegex::new(concat!(
    r"\(anonymous namespace\)::|\{anonymous\}::|`anonymous namespace'::|\[abi:\w+\]|\[(?:[0-9a-f]{8,16}|\.\.\.)\]",
    r"|::\{\{?(?:impl|closure|async_fn|async_block|shim|vtable)[^}]*\}\}?|::h[0-9a-f]{16}\b",
    r"|\b__(?:cxx11|1|ndk1)::|\blts_\d+::|closure #\d+ .* in |decltype ?\((?:[^()]|\([^()]*\))*\) ",
));
static CLONE_SUFFIX: LazyRegex = LazyRegex::new(
    r"(?:\.(?:cold|isra|part|constprop|localalias|lto_priv|llvm|__uniq|_omp_fn)[.\d]*)+$|@@?[\w.]+$",
);
static OPERATOR: LazyRegex = LazyRegex::new(
    r"^operator(?: ?\(\)| ?\[\]| (?:new|delete)(?: ?\[\])?| [\w:]+| ?(?:<=>|<<=?|>>=?|->\*?|[-+*/%^&|~!=<>,]{1,2}))",
);
/// Rust's `<Type as Trait>::method`.
static QUALIFIED_SELF: LazyRegex =
    LazyRegex::new(r"^<[&*]?(?:mut |const |dyn )?(?<type>[\w:]+).*>::(?<method>\w+)");
static RUST_ESCAPE: LazyRegex = LazyRegex::new(r"\$(?:LT|u7b)\$");
static OBJECTIVE_C: LazyRegex = LazyRegex::new(
    r"^(?:__\d+)?(?<method>[-+]\[\w+(?:\(\w*\))? [\w:]+\])(?:_block_invoke[\d_.]*)?$",
);

pub fn is_mangled(symbol: &str) -> bool {
    ["_Z", "__Z", "_RN", "_RI", "?"]
        .iter()
        .any(|prefix| symbol.starts_with(prefix))
        && symbol.len() > 4
        && !symbol.contains([' ', '('])
}

/// The function's qualified name: demangled, and without return type, arguments, template
/// arguments, ABI tags and clone suffixes. A lambda goes by the function that holds it.
/// Nothing if the symbol is no whole name of a function.
pub fn function_name(symbol: &str) -> Option<String> {
    if symbol == super::SIGNAL_FRAME {
        return Some(symbol.to_owned());
    }
    if let Some(found) = OBJECTIVE_C.find(symbol) {
        return found.get("method").map(str::to_owned);
    }
    let demangled = is_mangled(symbol).then(|| demangle(symbol)).flatten();
    let demangled =
        demangled.or_else(|| RUST_ESCAPE.is_match(symbol).then(|| unescape_rust(symbol)));
    let text = NOISE.replace_all(demangled.as_deref().unwrap_or(symbol), "");
    if UNKNOWN.is_match(&text) {
        return None;
    }
    let name = match QUALIFIED_SELF.find(&text) {
        Some(found) => format!("{}::{}", found.get("type")?, found.get("method")?),
        None => without_decoration(&text),
    };
    let name = name
        .trim_start_matches([':', '*', '&'])
        .trim_end_matches(':');
    let name = CLONE_SUFFIX.replace_all(name, "");
    let is_assignment = name.contains('=') && !name.contains("operator");
    (name.contains(char::is_alphabetic) && !is_assignment && !NO_FUNCTION.is_match(&name))
        .then_some(name)
}

fn demangle(symbol: &str) -> Option<String> {
    if symbol.len() > MAX_MANGLED_BYTES {
        return None;
    }
    if symbol.starts_with('?') {
        let short = Some(symbol).filter(|symbol| symbol.len() <= MAX_MSVC_BYTES)?;
        return msvc_demangler::demangle(short, DemangleFlags::NAME_ONLY).ok();
    }
    let symbol = CLONE_SUFFIX.replace_all(symbol, "");
    let is_rust = symbol.starts_with("_R") || symbol.contains("17h");
    if let Some(name) = rustc_demangle::try_demangle(&symbol)
        .ok()
        .filter(|_| is_rust)
    {
        return Some(format!("{name:#}"));
    }
    let options = DemangleOptions::new().no_params().no_return_type();
    let mut name = Bounded::default();
    Symbol::new(symbol.as_bytes())
        .ok()?
        .structured_demangle(&mut name, &options)
        .ok()?;
    Some(name.0)
}

/// What a demangler of C++ leaves of a Rust name.
fn unescape_rust(name: &str) -> String {
    let escapes = [
        ("_$LT$", "<"),
        ("$LT$", "<"),
        ("$GT$", ">"),
        ("_$u7b$", "{"),
        ("$u7b$", "{"),
        ("$u7d$", "}"),
        ("$u20$", " "),
        ("$RF$", "&"),
        ("..", "::"),
    ];
    let unescape = |name: String, (written, meant)| name.replace::<&str>(written, meant);
    escapes.into_iter().fold(name.to_owned(), unescape)
}

/// Stops a demangling whose back references make it grow without end.
#[derive(Default)]
struct Bounded(String);

impl std::fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        self.0.push_str(text);
        if self.0.len() > 16 * MAX_MANGLED_BYTES {
            Err(std::fmt::Error)
        } else {
            Ok(())
        }
    }
}

/// The last word before the argument list, without what stands in angle brackets.
fn without_decoration(text: &str) -> String {
    let mut name = String::with_capacity(text.len());
    let mut depth = 0_usize;
    let mut after_space = false;
    for (index, character) in text.char_indices() {
        let rest = &text[index..];
        match character {
            '<' => depth += 1,
            '>' if !text[..index].ends_with('-') => depth = depth.saturating_sub(1),
            _ if depth > 0 => {}
            // Go writes a method as `package.(*Type).Method`.
            '(' if name.ends_with('.') => name.push(character),
            '(' | '[' | '{' | '`' | '"' => break,
            // Rust writes `Vec::<T>::push`.
            ':' if name.ends_with("::") => {}
            '$' if name.ends_with("::") => break,
            ' ' | '\t' => after_space = true,
            _ => {
                if std::mem::take(&mut after_space) && !rest.starts_with("::") {
                    name.clear();
                }
                let starts_word = character == 'o' && !name.ends_with(char::is_alphanumeric);
                if let Some(operator) = starts_word.then(|| OPERATOR.find(rest)).flatten() {
                    return name + &rest[..rest.len() - operator.after().len()].replace(" [", "[");
                }
                name.push(character);
            }
        }
    }
    name
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_gives_the_plain_name() {
        for (symbol, name) in [
            ("_ZN4shop4Cart3addERKSs", "shop::Cart::add"),
            ("_ZN4shop4CartD2Ev.localalias", "shop::Cart::~Cart"),
            ("_ZN4shop4Cart3add17h0123456789abcdefE", "shop::Cart::add"),
            ("_RNvNtCs1234_4shop4cart3add", "shop::cart::add"),
            ("?add@Cart@shop@@QEAAXH@Z", "shop::Cart::add"),
            (
                "std::vector<int> shop::Cart<T>::add(const T&) [with T = long]",
                "shop::Cart::add",
            ),
            (
                "const char *shop::(anonymous namespace)::name[abi:cxx11]() const",
                "shop::name",
            ),
            (
                "shop::Cart::add(int)::{lambda()#2}::operator()() const",
                "shop::Cart::add",
            ),
            ("shop::Cart::operator<<(int)", "shop::Cart::operator<<"),
            ("shop::Ref<int>::operator*() const", "shop::Ref::operator*"),
            ("operator delete[](void*)", "operator delete[]"),
            (
                "<shop::Cart<T> as core::ops::Drop>::drop",
                "shop::Cart::drop",
            ),
            (
                "shop::cart::{impl#2}::add::{closure#0} (n=1)",
                "shop::cart::add",
            ),
            (
                "example.org/shop.(*Cart).Add(0x0?)",
                "example.org/shop.(*Cart).Add",
            ),
            ("cart_add.isra.0.cold", "cart_add"),
            (
                "_$LT$shop..Cart$u20$as$u20$core..Drop$GT$::drop",
                "shop::Cart::drop",
            ),
            ("memcpy@@GLIBC_2.14", "memcpy"),
            ("-[Cart addItem:]", "-[Cart addItem:]"),
        ] {
            assert_eq!(function_name(symbol).as_deref(), Some(name), "{symbol}");
        }
    }

    #[test]
    fn placeholders_are_no_names() {
        for symbol in [
            "?? ()",
            "???",
            "(unknown)",
            "<null>",
            "___lldb_unnamed_symbol7",
            "()",
            "",
        ] {
            assert_eq!(function_name(symbol), None, "{symbol}");
        }
    }
}
