//! A term seen as a function of one of its parts.

use smallvec::SmallVec;

use super::{Op, Term};

/// The term depends on its variables only through `core`.
pub(crate) struct Funnel<'a> {
    pub core: &'a Term,
    /// From the whole term inwards, each with the position of its one symbolic operand.
    layers: SmallVec<[(&'a Term, usize); 4]>,
}

impl Term {
    /// Peels off up to `most` operators whose other operands are constant, and stops at a choice.
    pub(crate) fn funnel(&self, most: usize) -> Funnel<'_> {
        let mut funnel = Funnel { core: self, layers: SmallVec::new() };
        while funnel.layers.len() < most && *funnel.core.parts().0 != Op::Ite {
            let operands = funnel.core.parts().1.iter().enumerate();
            let mut symbolic = operands.filter(|operand| operand.1.as_const().is_none());
            let (Some((side, only)), None) = (symbolic.next(), symbolic.next()) else { break };
            funnel.layers.push((funnel.core, side));
            funnel.core = only;
        }
        funnel
    }
}

impl Funnel<'_> {
    /// The term with another core.
    pub fn around(&self, core: &Term) -> Term {
        self.layers.iter().rev().fold(core.clone(), |inner, &(layer, side)| {
            let mut operands: SmallVec<[Term; 3]> = layer.parts().1.into();
            operands[side] = inner;
            Term::rebuild(layer.parts().0, layer.width(), &operands)
        })
    }
}
