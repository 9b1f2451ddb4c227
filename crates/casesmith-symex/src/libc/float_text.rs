//! Writes a concrete double as `printf` does.

use super::format::Spec;

/// The sign with any `0x`, and then the rest. Zeros that pad the field go between the two.
pub(super) fn float_text(value: f64, spec: Spec) -> (String, String) {
    let mut prefix = if value.is_sign_negative() { "-" } else { spec.plus_sign() }.to_owned();
    let (magnitude, precision, point) = (value.abs(), spec.precision.unwrap_or(6) as usize, spec.has(b'#'));
    let body = match spec.conversion.to_ascii_lowercase() {
        _ if value.is_nan() => "nan".to_owned(),
        _ if value.is_infinite() => "inf".to_owned(),
        b'f' => with_point(format!("{magnitude:.precision$}"), point),
        b'e' => {
            let (digits, exponent) = scientific(magnitude, precision);
            format!("{}e{exponent:+03}", with_point(digits, point))
        }
        b'g' => general(magnitude, precision.max(1), point),
        _ => {
            prefix += "0x";
            hexadecimal(magnitude, spec.precision, point)
        }
    };
    if spec.conversion.is_ascii_uppercase() {
        (prefix.to_uppercase(), body.to_uppercase())
    } else {
        (prefix, body)
    }
}

fn with_point(digits: String, forced: bool) -> String {
    if forced && !digits.contains('.') { digits + "." } else { digits }
}

fn without_zeros(digits: &str) -> String {
    if digits.contains('.') { digits.trim_end_matches('0').trim_end_matches('.') } else { digits }.to_owned()
}

fn scientific(magnitude: f64, precision: usize) -> (String, i32) {
    let text = format!("{magnitude:.precision$e}");
    let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    (digits.to_owned(), exponent.parse().unwrap_or(0))
}

fn general(magnitude: f64, significant: usize, point: bool) -> String {
    let finish = |digits: String| if point { with_point(digits, true) } else { without_zeros(&digits) };
    let (digits, exponent) = scientific(magnitude, significant - 1);
    if (-4..significant as i32).contains(&exponent) {
        finish(format!("{magnitude:.*}", (significant as i32 - 1 - exponent) as usize))
    } else {
        format!("{}e{exponent:+03}", finish(digits))
    }
}

fn hexadecimal(magnitude: f64, precision: Option<u32>, point: bool) -> String {
    let (biased, fraction) = (magnitude.to_bits() >> 52, magnitude.to_bits() & ((1 << 52) - 1));
    let exponent = if magnitude == 0.0 { 0 } else { biased.max(1) as i64 - 1023 };
    let mut significand = u64::from(biased > 0) << 52 | fraction;
    if let Some(kept @ ..13) = precision {
        let unit = 1 << (4 * (13 - kept));
        let tie_goes_up = u64::from(significand & unit != 0);
        significand = (significand + unit / 2 - 1 + tie_goes_up) & !(unit - 1);
    }
    let all = format!("{:x}.{:013x}", significand >> 52, significand & ((1 << 52) - 1));
    let digits = match precision {
        None => without_zeros(&all),
        Some(0) => all[..1].to_owned(),
        Some(kept) => format!("{all:0<0$.0$}", kept as usize + 2),
    };
    format!("{}p{exponent:+}", with_point(digits, point))
}
