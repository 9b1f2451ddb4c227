//! What a chip's headers call its peripherals, their registers and their bits.

mod bases;
mod macros;
mod sums;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use casesmith_llvm::{Body, CType, CTypeId, CTypes, FileId, FunctionId, Module, Qualifier};

use self::macros::{Macros, Meaning};
use crate::declarations::DeclaredInUnit;
use crate::{text_file, tokens};

/// No peripheral lies lower.
const LOWEST: u64 = 1 << 20;
/// How far a peripheral's registers lie from its base, and how many there are in an array of them.
const MOST_OFFSET: u64 = 0x1000;
const MOST_INDEX: u64 = 256;
const MOST_FLAGS: usize = 4;

#[derive(Default)]
pub struct Registers {
    /// For each unit that has a volatile access.
    maps: BTreeMap<usize, RegisterMap>,
    base_parameters: BTreeSet<(FunctionId, String)>,
}

/// The names of one unit.
#[derive(Default)]
pub struct RegisterMap {
    /// As `#define UART ((uart_t *)0x40011000)`, in order of name.
    blocks: Vec<Block>,
    /// As `#define UART_SR(uart) (*(volatile uint32_t *)((uart) + 4))`, with any number of parameters up to two.
    places: Vec<Place>,
    /// The numbers that are, or stand for, a name with the word `BASE`. The shortest name of an address is first.
    bases: Vec<(String, u64)>,
    /// The other numbers that the code mentions.
    masks: Vec<(String, u64)>,
    /// Those that it adds to something.
    offsets: Vec<(String, u64)>,
    /// The words of the files that have the unit's code.
    mentioned: BTreeSet<String>,
}

struct Block {
    name: String,
    address: u64,
    type_name: String,
    ty: Option<CTypeId>,
}

struct Place {
    name: String,
    bytes: Option<u64>,
    /// With every argument zero, and what each adds to that for each unit of its own.
    address: u64,
    strides: Vec<u64>,
}

impl Registers {
    pub fn of(module: &Module, units: &[DeclaredInUnit]) -> Self {
        let mut maps = BTreeMap::new();
        for (unit, declared) in units.iter().enumerate() {
            let bodies = module.functions.iter().filter(|it| it.unit == unit).filter_map(|it| it.body());
            let accesses = bodies.flat_map(Body::instructions).filter(|it| it.volatile);
            let mut files: BTreeSet<FileId> = accesses.filter_map(|it| Some(it.location?.file)).collect();
            if !files.is_empty() || module.is_bare_metal() {
                let public = module
                    .functions
                    .iter()
                    .filter(|it| it.unit == unit && !it.is_static && it.body().is_some());
                files.extend(public.filter_map(|it| Some(it.source.as_ref()?.location.file)));
                maps.insert(unit, RegisterMap::new(module, declared, &files));
            }
        }
        let base_parameters = if maps.is_empty() { BTreeSet::new() } else { bases::parameters(module) };
        Self { maps, base_parameters }
    }

    pub fn of_unit(&self, unit: usize) -> Option<&RegisterMap> {
        self.maps.get(&unit)
    }

    /// Whether the function takes this integer for the address of a peripheral.
    pub fn is_base(&self, function: FunctionId, parameter: &str) -> bool {
        self.base_parameters.contains(&(function, parameter.to_owned()))
    }
}

impl RegisterMap {
    fn new(module: &Module, declared: &DeclaredInUnit, files: &BTreeSet<FileId>) -> Self {
        let (mut map, macros, types) = (Self::default(), Macros::new(&declared.macros), &module.c_types);
        let mut added = BTreeSet::new();
        for file in files {
            let text = text_file::read(&module.files[file.index()]).unwrap_or_default();
            let code: String =
                text.split_inclusive('\n').filter(|line| !line.starts_with("#define")).collect();
            map.mentioned
                .extend(tokens::split(&code).filter(|it| tokens::is_identifier(it)).map(str::to_owned));
            let words: Vec<_> = tokens::split(&code).filter(|word| !word.trim().is_empty()).collect();
            added.extend(words.windows(2).filter(|pair| pair[0] == "+").map(|pair| pair[1].to_owned()));
        }
        let mut named = BTreeMap::new();
        for id in types.ids().filter(|&id| types.size_of(id) > 0) {
            named.extend(type_name(types, id).map(|name| (name, id)));
        }
        let is_base = |name: &str| name.split('_').any(|word| word == "BASE");
        for (name, parameters) in macros.names().filter(|it| it.1 < Some(3)) {
            let meaning = |arguments: &[u64]| macros.meaning(name, arguments);
            match meaning(&[0, 0][..parameters.unwrap_or(0)]) {
                Some(Meaning::Number(number)) if parameters.is_none() => {
                    if number >= LOWEST && (is_base(name) || macros.alias(name).is_some_and(is_base)) {
                        map.bases.push((name.into(), number));
                    } else if added.contains(name) {
                        map.offsets.push((name.into(), number));
                    } else if number > 0 && map.mentioned.contains(name) {
                        map.masks.push((name.into(), number));
                    }
                }
                Some(Meaning::Pointer(address @ LOWEST.., type_name)) if parameters.is_none() => {
                    let ty = named.get(type_name.as_str()).copied();
                    map.blocks.push(Block { name: name.into(), address, type_name, ty });
                }
                Some(Meaning::Place(address, type_name)) => {
                    let count = parameters.unwrap_or(0);
                    let at = |index: usize, value: u64| match meaning(
                        &[[value, 0], [0, value]][index][..count],
                    )? {
                        Meaning::Place(next, _) => Some(next.wrapping_sub(address)),
                        _ => None,
                    };
                    let stride =
                        |index| at(index, 1).filter(|&it| it > 0 && at(index, 9) == it.checked_mul(9));
                    let bytes = named.get(type_name.as_str()).map(|&ty| types.size_of(ty));
                    let strides: Option<Vec<_>> = (0..count).map(stride).collect();
                    map.places.extend(strides.map(|strides| Place {
                        name: name.into(),
                        bytes,
                        address,
                        strides,
                    }));
                }
                _ => {}
            }
        }
        map.bases.sort_by_key(|(name, _)| name.len());
        map.blocks.sort_by_key(|block| block.name.len());
        map
    }

    /// The addresses of the blocks of this type, if it has volatile members.
    pub fn instances_of(&self, types: &CTypes, ty: CTypeId) -> Vec<u64> {
        let names: Vec<_> = types.layers(ty).filter_map(|layer| type_name(types, layer)).collect();
        let is_block = matches!(types.bare(ty), CType::Record(_)) && has_volatile(types, ty);
        let blocks = self.blocks.iter().filter(|block| is_block && names.contains(&block.type_name.as_str()));
        distinct(blocks.map(|block| block.address))
    }

    /// The bases of the peripherals whose registers the code uses by adding to a number. Those that the `hint`
    /// names come first, as `TIMER0_BASE` does for `timer_load`.
    pub fn bases_in_use(&self, hint: &str) -> Vec<u64> {
        let is_used = |place: &&Place| place.takes_a_base() && self.mentioned.contains(&place.name);
        let places = self.places.iter().filter(is_used).map(|place| &place.name);
        let used: Vec<_> = places.chain(self.offsets.iter().map(|offset| &offset.0)).collect();
        let kin = |name: &str| used.iter().filter(|register| are_related(register, name)).count();
        let mut bases: Vec<_> = self.bases.iter().filter(|(name, _)| kin(name) > 0).collect();
        let is_hinted = |name: &str| {
            let family = name.split(|it: char| !it.is_alphabetic()).next().unwrap_or_default();
            hint.to_uppercase().contains(family)
        };
        bases.sort_by_cached_key(|(name, _)| Reverse((is_hinted(name), kin(name))));
        // `UART4` goes with `USART_SR` only because the code names it.
        let named = self.bases.iter().filter(|(name, _)| self.mentioned.contains(name));
        distinct(bases.into_iter().chain(named).map(|base| base.1))
    }

    /// The macro for a pointer of this type, or with no type for an integer.
    pub fn peripheral(&self, types: &CTypes, pointee: Option<CTypeId>, address: u64) -> Option<&str> {
        let Some(pointee) = pointee else {
            return self.bases.iter().find(|base| base.1 == address).map(|base| base.0.as_str());
        };
        let names: Vec<_> = types.layers(pointee).filter_map(|layer| type_name(types, layer)).collect();
        let fits = |block: &&Block| block.address == address && names.contains(&block.type_name.as_str());
        self.blocks.iter().find(fits).map(|block| block.name.as_str())
    }

    /// An expression for the register of so many bytes at an address.
    pub fn register(&self, types: &CTypes, address: u64, bytes: u64) -> Option<String> {
        let members = self.blocks.iter().filter_map(|block| {
            let (path, size) = member_at(types, block.ty?, address.checked_sub(block.address)?, bytes)?;
            let text = match path.strip_prefix('.') {
                Some(path) => format!("{}->{path}", block.name),
                None if path.is_empty() => format!("*{}", block.name),
                None => return None,
            };
            Some((text, Some(size), 2 + u8::from(self.mentioned.contains(&block.name))))
        });
        let places = self.places.iter().filter_map(|place| {
            let (text, is_related) = self.call_of(place, address)?;
            let is_mentioned = self.mentioned.contains(&place.name);
            let rank = if is_related { 2 + u8::from(is_mentioned) } else { u8::from(is_mentioned) };
            Some((text, place.bytes, rank)).filter(|_| rank > 0)
        });
        let Some((text, size, _)) =
            members.chain(places).min_by_key(|it| (Reverse(it.2), it.1 != Some(bytes)))
        else {
            return self.sum(address, bytes);
        };
        Some(if size.is_none_or(|size| size == bytes) {
            text
        } else {
            format!("*({} *)&{text}", plain_type(bytes))
        })
    }

    /// The macro with the arguments that give this address, and whether its name goes with theirs.
    fn call_of(&self, place: &Place, address: u64) -> Option<(String, bool)> {
        let (name, distance) = (&place.name, address.wrapping_sub(place.address));
        let index = |distance: u64, stride: u64| {
            (distance.is_multiple_of(stride) && distance / stride < MOST_INDEX).then(|| distance / stride)
        };
        if !place.takes_a_base() {
            return match place.strides[..] {
                [] => (distance == 0).then(|| (name.clone(), true)),
                [stride] if self.mentioned.contains(name) => {
                    Some((format!("{name}({})", index(distance, stride)?), distance < MOST_OFFSET / 16))
                }
                _ => None,
            };
        }
        let calls = self.bases.iter().filter_map(|(base, start)| {
            let rest = distance.checked_sub(*start).filter(|&rest| rest < MOST_OFFSET)?;
            let text = match place.strides[1..] {
                [stride] => format!("{name}({base}, {})", index(rest, stride)?),
                _ => Some(format!("{name}({base})")).filter(|_| rest == 0)?,
            };
            Some((text, are_related(name, base), rest))
        });
        calls.min_by_key(|call| (!call.1, call.2)).map(|(text, is_related, _)| (text, is_related))
    }

    /// A register's value as the code's own masks for that register, if a few of them make it up.
    pub fn flags(&self, register: &str, value: u64) -> Option<String> {
        let words: Vec<_> = tokens::split(register).filter(|it| tokens::is_identifier(it)).collect();
        let is_member = register.contains("->");
        let own = if is_member {
            words.last()?
        } else {
            words.iter().find(|it| it.contains(char::is_uppercase))?
        };
        let is_for_it = |name: &str| {
            if is_member { name.contains(&format!("_{own}_")) } else { name.starts_with(&format!("{own}_")) }
        };
        let is_flag = |(name, mask): &&(String, u64)| {
            let is_position =
                ["_Pos", "_SHIFT", "_POS", "_LSB", "_OFFSET"].iter().any(|end| name.ends_with(end));
            mask.is_power_of_two() && value & mask != 0 && is_for_it(name) && !is_position
        };
        let mut flags: Vec<_> = self.masks.iter().filter(is_flag).collect();
        flags.sort_by_key(|(name, mask)| (Reverse(*mask), name.len()));
        flags.dedup_by_key(|flag| flag.1);
        let is_whole = flags.iter().fold(0, |all, flag| all | flag.1) == value;
        let names: Vec<_> = flags.iter().map(|flag| flag.0.as_str()).collect();
        (is_whole && (1..=MOST_FLAGS).contains(&names.len())).then(|| names.join(" | "))
    }

    /// Whether it is one of the macros that these methods give.
    pub fn has(&self, name: &str) -> bool {
        self.blocks.iter().any(|it| it.name == name)
            || self.places.iter().any(|it| it.name == name)
            || self.bases.iter().chain(&self.masks).chain(&self.offsets).any(|it| it.0 == name)
    }
}

impl Place {
    /// A macro that makes any address a register, such as `MMIO32`, names none.
    fn takes_a_base(&self) -> bool {
        self.strides.first() == Some(&1)
            && self.address.wrapping_add(MOST_OFFSET) < 2 * MOST_OFFSET
            && self.name.contains('_')
    }
}

/// The volatile type of so many bytes.
pub fn plain_type(bytes: u64) -> &'static str {
    match bytes {
        1 => "volatile unsigned char",
        2 => "volatile unsigned short",
        4 => "volatile unsigned",
        _ => "volatile unsigned long long",
    }
}

/// As `TIM_CR1` and `TIM2`, or `GPIO_ODR` and `GPIOA`.
fn are_related(register: &str, base: &str) -> bool {
    let family = register.split('_').next().unwrap_or_default();
    base.strip_prefix(family).is_some_and(|rest| rest.trim_end_matches("_BASE").len() <= 2)
}

fn distinct(addresses: impl Iterator<Item = u64>) -> Vec<u64> {
    let mut seen = BTreeSet::new();
    addresses.filter(|&address| seen.insert(address)).collect()
}

fn type_name(types: &CTypes, ty: CTypeId) -> Option<&str> {
    match &types[ty] {
        CType::Typedef { name, .. } => Some(name),
        CType::Record(record) => record.tag.as_deref(),
        _ => None,
    }
}

fn has_volatile(types: &CTypes, ty: CTypeId) -> bool {
    types.layers(ty).any(|layer| match &types[layer] {
        CType::Qualified { qualifier, .. } => *qualifier == Qualifier::Volatile,
        CType::Array { element, .. } => has_volatile(types, *element),
        CType::Record(record) => record.members.iter().any(|member| has_volatile(types, member.ty)),
        _ => false,
    })
}

/// The way to the scalar that starts at an offset, such as `.AFR[1]`, and its size. In a union one of so many
/// bytes is preferred.
fn member_at(types: &CTypes, ty: CTypeId, offset: u64, bytes: u64) -> Option<(String, u64)> {
    let size = Some(types.size_of(ty)).filter(|&size| offset < size)?;
    match types.bare(ty) {
        CType::Array { element, .. } => {
            let stride = types.size_of(*element);
            let (rest, size) = member_at(types, *element, offset % stride, bytes)?;
            Some((format!("[{}]{rest}", offset / stride), size))
        }
        CType::Record(record) => {
            let ways = record.members.iter().filter(|it| it.bit_width.is_none()).filter_map(|member| {
                let (rest, size) =
                    member_at(types, member.ty, offset.checked_sub(member.bit_offset / 8)?, bytes)?;
                Some((if member.name.is_empty() { rest } else { format!(".{}{rest}", member.name) }, size))
            });
            // A word of bit-fields is named as a whole.
            ways.min_by_key(|way| way.1 != bytes)
                .or((offset == 0 && size == bytes).then(|| (String::new(), 0)))
        }
        _ => (offset == 0).then(|| (String::new(), size)),
    }
}
