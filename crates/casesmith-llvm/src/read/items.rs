//! Reads one global or one function into its entry in the module.

use super::body::trailer;
use super::cursor::{Cursor, Token};
use super::outline::{Item, Linkage};
use super::{Reader, Result};
use crate::{Constant, Definition, FunctionId, GlobalId, Module, Symbol, Value};

impl<'a> Reader<'a, '_> {
    pub fn global(&mut self, id: GlobalId, item: &Item<'a>) {
        if let Err(error) = self.try_global(id, item) {
            self.module.globals[id.index()].unreadable = Some(error);
        }
    }

    fn try_global(&mut self, id: GlobalId, item: &Item<'a>) -> Result<()> {
        let cursor = &mut Cursor::new(item.span);
        while !matches!(cursor.peek(), Token::Word("global" | "constant" | "ifunc" | "alias") | Token::End) {
            cursor.next();
        }
        let is_constant = cursor.eat_word("constant");
        if !is_constant {
            cursor.expect_word("global")?;
        }
        let ty = self.ty(cursor)?;
        let initializer =
            (item.linkage != Linkage::Declared).then(|| self.constant(cursor, ty)).transpose()?;
        let trailer = trailer(cursor)?;
        let described = trailer.debug.and_then(|node| self.global_variable(node));
        let global = &mut self.module.globals[id.index()];
        (global.ty, global.is_constant, global.initializer) = (ty, is_constant, initializer);
        global.align = trailer.align.unwrap_or_else(|| self.module.types.align_of(ty));
        if let Some((variable, is_local)) = described {
            (global.variable, global.is_local) = (Some(variable), is_local);
        }
        Ok(())
    }

    pub fn function(&mut self, id: FunctionId, item: &Item<'a>) {
        if let Err(error) = self.try_function(id, item) {
            self.module.functions[id.index()].definition = Definition::Unreadable(error);
        }
    }

    fn try_function(&mut self, id: FunctionId, item: &Item<'a>) -> Result<()> {
        // The debug information comes first, so that even an unreadable function has its place in the source.
        let trailer = trailer(&mut Cursor::new(item.span))?;
        let mut source = trailer.debug.and_then(|node| self.source_function(node));
        self.module.functions[id.index()].source.clone_from(&source);

        let cursor = &mut Cursor::new(item.span);
        cursor.next();
        while matches!(cursor.peek(), Token::Meta(_)) {
            cursor.next();
        }
        let result = self.result_type(cursor)?;
        cursor.global()?;
        let (parameters, variadic) = self.parameter_list(cursor)?;
        let attributes = trailer.attributes.and_then(|group| self.unit.outline.attributes.get(group));
        let function = &mut self.module.functions[id.index()];
        (function.returns, function.variadic) = (result.ty, variadic);
        function.parameters = parameters.iter().map(|(_, parameter)| *parameter).collect();
        function.no_return = attributes.is_some_and(|group| group.contains(" noreturn "));
        if item.linkage == Linkage::Declared {
            return Ok(());
        }

        while !cursor.at_line_end() {
            cursor.next();
        }
        let c_parameters = source.as_mut().map_or(&mut [][..], |source| &mut source.parameters);
        let body = self.body(cursor, item.span, &parameters, trailer.debug, c_parameters)?;
        let function = &mut self.module.functions[id.index()];
        (function.definition, function.source) = (Definition::Body(body), source);
        Ok(())
    }
}

/// Reads the table that LLVM keeps of constructors: rows of a priority and a function.
pub fn find_constructors(module: &mut Module) {
    let mut found = Vec::new();
    for table in module.globals.iter().filter(|global| global.name == "llvm.global_ctors") {
        let Some(Constant::Aggregate(rows)) = &table.initializer else { continue };
        for row in rows {
            if let Value::Constant(Constant::Aggregate(fields)) = &row.value
                && let [priority, function, ..] = &fields[..]
                && let Value::Constant(Constant::Int(priority)) = priority.value
                && let Value::Constant(Constant::Address { symbol: Symbol::Function(function), .. }) =
                    function.value
            {
                found.push((priority, function));
            }
        }
    }
    found.sort_by_key(|&(priority, _)| priority);
    module.constructors = found.into_iter().map(|(_, function)| function).collect();
}
