//! Turns debug nodes into C types.

use super::metadata::Node;
use super::{DEEPEST, Reader};
use crate::debug::{Encoding, Enumeration, Member, Qualifier, Record};
use crate::{CType, CTypeId};

impl<'a> Reader<'a, '_> {
    /// No node means `void`.
    pub fn c_type(&mut self, node: Option<u32>) -> CTypeId {
        let ty = self.shallow_type(node, 0);
        // Members wait their turn: structs point to each other in cycles, and in very long chains.
        while let Some((id, record)) = self.unit.metadata.unfinished.pop() {
            let elements = self.elements(&record);
            let members = elements.iter().map(|member| self.member(member)).collect();
            if let CType::Record(record) = &mut self.module.c_types.entries[id.index()] {
                record.members = members;
            }
        }
        ty
    }

    /// A block of registers may have no variable of its type, and be known only from a cast.
    pub fn types_of_casts(&mut self) {
        let nodes = self.unit.outline.nodes.iter();
        let own = nodes.filter(|(_, span)| span.text.contains("distinct !DICompileUnit(")).map(|(&id, _)| id);
        let Some(unit) = own.min().and_then(|id| self.node(id)) else { return };
        for ty in self.tuple(&unit, "retainedTypes") {
            self.c_type(ty);
        }
    }

    fn elements(&self, node: &Node) -> Vec<Node<'a>> {
        self.tuple(node, "elements").into_iter().filter_map(|element| self.node(element?)).collect()
    }

    fn member(&mut self, node: &Node) -> Member {
        Member {
            name: node.name().unwrap_or_default(),
            ty: self.shallow_type(node.reference("baseType"), 0),
            bit_offset: node.number("offset").unwrap_or(0),
            bit_width: node.has("flags", "DIFlagBitField").then(|| node.number("size").unwrap_or(0)),
        }
    }

    fn shallow_type(&mut self, id: Option<u32>, depth: usize) -> CTypeId {
        let Some(id) = id.filter(|_| depth < DEEPEST) else { return CTypeId::VOID };
        if let Some(&known) = self.unit.metadata.types.get(&id) {
            return known;
        }
        let Some(node) = self.node(id) else { return CTypeId::VOID };
        // Only damaged IR leads back here other than through a record's members.
        self.unit.metadata.types.insert(id, CTypeId::VOID);
        let ty = self.convert(&node, depth + 1);
        let is_record = matches!(ty, CType::Record(_));
        let ty = self.module.c_types.add(ty);
        if is_record {
            self.unit.metadata.unfinished.push((ty, node));
        }
        self.unit.metadata.types.insert(id, ty);
        ty
    }

    fn convert(&mut self, node: &Node, depth: usize) -> CType {
        if node.kind == "DISubroutineType" {
            return self.function_type(node, depth);
        }
        let size = node.number("size").unwrap_or(0_u64).div_ceil(8);
        let of = self.shallow_type(node.reference("baseType"), depth);
        let qualified = |qualifier| CType::Qualified { qualifier, of };
        match node.word("tag").unwrap_or_default() {
            "DW_TAG_pointer_type" => CType::Pointer(of),
            "DW_TAG_typedef" => CType::Typedef { name: node.name().unwrap_or_default(), of },
            "DW_TAG_const_type" => qualified(Qualifier::Const),
            "DW_TAG_volatile_type" => qualified(Qualifier::Volatile),
            "DW_TAG_restrict_type" => qualified(Qualifier::Restrict),
            "DW_TAG_atomic_type" => qualified(Qualifier::Atomic),
            "DW_TAG_array_type" => self.array_type(node, of),
            "DW_TAG_enumeration_type" => CType::Enum(self.enumeration(node, size, of)),
            tag @ ("DW_TAG_structure_type" | "DW_TAG_union_type") => CType::Record(Record {
                tag: node.name(),
                is_union: tag == "DW_TAG_union_type",
                is_complete: !node.has("flags", "DIFlagFwdDecl"),
                size,
                members: Vec::new(),
            }),
            _ => basic_type(node, size),
        }
    }

    fn function_type(&mut self, node: &Node, depth: usize) -> CType {
        let mut types = self.tuple(node, "types");
        let variadic = types.len() > 1 && types.pop_if(|last| last.is_none()).is_some();
        let mut types = types.into_iter().map(|ty| self.shallow_type(ty, depth));
        CType::Function {
            returns: types.next().unwrap_or(CTypeId::VOID),
            parameters: types.collect(),
            variadic,
        }
    }

    fn array_type(&mut self, node: &Node, mut element: CTypeId) -> CType {
        let ranges = self.elements(node);
        let mut lengths = ranges.iter().take(DEEPEST).map(|range| range.number("count"));
        let length = lengths.next().flatten();
        for length in lengths.rev() {
            element = self.module.c_types.add(CType::Array { element, length });
        }
        CType::Array { element, length }
    }

    fn enumeration(&self, node: &Node, size: u64, underlying: CTypeId) -> Enumeration {
        let elements = self.elements(node);
        let enumerators = elements.iter().filter_map(|item| item.name().zip(item.number("value"))).collect();
        let signed = matches!(
            self.module.c_types.bare(underlying),
            CType::Basic { encoding: Encoding::Signed | Encoding::SignedChar, .. }
        );
        Enumeration { tag: node.name(), size, signed, enumerators }
    }
}

fn basic_type(node: &Node, size: u64) -> CType {
    let encoding = match node.word("encoding").unwrap_or_default() {
        "DW_ATE_boolean" => Encoding::Bool,
        "DW_ATE_signed_char" => Encoding::SignedChar,
        "DW_ATE_unsigned_char" => Encoding::UnsignedChar,
        "DW_ATE_signed" => Encoding::Signed,
        "DW_ATE_unsigned" | "DW_ATE_UTF" => Encoding::Unsigned,
        "DW_ATE_float" => Encoding::Float,
        "DW_ATE_complex_float" => Encoding::Complex,
        _ => Encoding::Other,
    };
    // Clang calls every complex type "complex".
    let name = match (encoding, size) {
        (Encoding::Complex, 8) => "float _Complex".into(),
        (Encoding::Complex, 16) => "double _Complex".into(),
        (Encoding::Complex, _) => "long double _Complex".into(),
        _ => node.name().unwrap_or_default(),
    };
    CType::Basic { name, size, encoding }
}
