//! The instructions of a method that allocate, call or branch (ECMA-335, II.25.4 and III).

use std::collections::{BTreeSet, HashMap, HashSet};

use clrmeta::{CodedIndex, CodedIndexKind, MethodSig, TableId, TypeSig};
use gctest_record::{authors_name, short_type};

use crate::Assembly;
use crate::assembly::{DEEPEST, row};
use crate::pe::{u16_at, u32_at};

const CALL: usize = 0x28;
const SWITCH: usize = 0x45;
const CALL_VIRTUAL: usize = 0x6f;
const NEW_OBJECT: usize = 0x73;
const BOX: usize = 0x8c;
const NEW_ARRAY: usize = 0x8d;
const PREFIX: usize = 0xfe;
const LOAD_FUNCTION: usize = 0xfe06;
/// Before a virtual call on a value, which is boxed unless its type has that method.
const CONSTRAINED: usize = 0xfe16;

const BY_RUNTIME: u16 = 0x3;
const NO_INLINING: u16 = 0x8;
const ABSTRACT: u16 = 0x400;
const VIRTUAL: u16 = 0x40;

const METHOD_TOKENS: u32 = 0x0600_0000;

#[derive(Default)]
pub(crate) struct Instruction {
    pub(crate) offset: u32,
    /// The short name of the type that it allocates.
    pub(crate) allocates: Option<String>,
    pub(crate) boxes: bool,
    pub(crate) calls: Option<Callee>,
}

#[derive(Clone)]
pub(crate) struct Callee {
    /// As a frame would name it.
    pub(crate) method: String,
    pub(crate) lambda: bool,
    /// Its row, if it is in this assembly.
    pub(crate) row: Option<u32>,
    may_inline: bool,
    pub(crate) parameters: usize,
    /// The short name of the type that it returns.
    pub(crate) returns: Option<String>,
    /// If other code than its own may run: a delegate's, or an override.
    pub(crate) slot: Option<Slot>,
}

impl Callee {
    /// A getter or a conversion, which seldom allocates or calls on.
    pub(crate) fn is_trivial(&self) -> bool {
        self.method.contains(".get_") || self.method.ends_with(".op_Implicit")
    }

    /// Whether it surely runs another assembly's code.
    pub(crate) fn is_foreign(&self) -> bool {
        self.row.is_none() && self.slot.is_none()
    }

    pub(crate) fn inlinable(&self) -> Option<u32> {
        self.row.filter(|_| self.may_inline)
    }
}

/// What an indirect call and its targets have in common.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Slot {
    /// Its type's name.
    Delegate(String),
    /// A name, and a number of parameters.
    Virtual(String, usize),
}

const INVOKE: &str = "Invoke";

fn operand_bytes(opcode: usize) -> usize {
    match opcode {
        0x0e..=0x13 | 0x1f | 0x2b..=0x37 | 0xde | 0xfe12 | 0xfe19 => 1,
        0xfe09..=0xfe0e => 2,
        0x20 | 0x22 | 0x27..=0x29 | 0x38..=0x45 | 0x6f..=0x75 | 0x79 | 0x7b..=0x81 => 4,
        0x8c | 0x8d | 0x8f | 0xa3..=0xa5 | 0xc2 | 0xc6 | 0xd0 | 0xdd => 4,
        0xfe06 | 0xfe07 | 0xfe15 | 0xfe16 | 0xfe1c => 4,
        0x21 | 0x23 => 8,
        _ => 0,
    }
}

/// Jumps, `switch`, `leave`, `ret`, `throw` and the ends of handlers.
fn is_branch(opcode: usize) -> bool {
    matches!(opcode, 0x2a..=SWITCH | 0x7a | 0xdc..=0xde | 0xfe11 | 0xfe1a)
}

fn from_token(token: usize) -> CodedIndex {
    CodedIndex {
        table: TableId::from_u8((token >> 24) as u8).ok(),
        row: token as u32 & 0xff_ffff,
    }
}

impl Assembly {
    fn body(&self, method: u32) -> Option<&[u8]> {
        let address = row(&self.metadata.method_defs, method)?.rva;
        let bytes = self.image.at(address as usize)?;
        let (header, size) = match bytes[0] & 3 {
            2 => (1, usize::from(bytes[0] >> 2)),
            _ => (4 * (u16_at(bytes, 0)? >> 12), u32_at(bytes, 4)?),
        };
        bytes.get(header..)?.get(..size)
    }

    /// The offset, the opcode and the token, if it takes one, of each instruction of the method in that row.
    fn opcodes(&self, method: u32) -> impl Iterator<Item = (u32, usize, CodedIndex)> {
        let (body, mut at) = (self.body(method).unwrap_or_default(), 0);
        std::iter::from_fn(move || {
            let (opcode, operand_at) = match (usize::from(*body.get(at)?), body.get(at + 1)) {
                (PREFIX, Some(&second)) => (PREFIX << 8 | usize::from(second), at + 2),
                (opcode, _) => (opcode, at + 1),
            };
            let (offset, operand) = (at as u32, u32_at(body, operand_at).unwrap_or(0));
            let targets = if opcode == SWITCH {
                operand.min(body.len())
            } else {
                0
            };
            at = operand_at + operand_bytes(opcode) + 4 * targets;
            Some((offset, opcode, from_token(operand)))
        })
    }

    /// Those of the method in that row, in order.
    pub(crate) fn instructions(&self, method: u32) -> Vec<Instruction> {
        let read = |(offset, opcode, token)| {
            Some(Instruction {
                offset,
                ..self.instruction(opcode, token)?
            })
        };
        self.opcodes(method).filter_map(read).collect()
    }

    /// The offsets of the instructions that may not go on to the next.
    pub(crate) fn branches(&self, method: u32) -> BTreeSet<u32> {
        let all = self.opcodes(method);
        all.filter(|of| is_branch(of.1)).map(|of| of.0).collect()
    }

    /// The methods that an indirect call can reach: the virtual ones, and those that a delegate is made of.
    /// The JIT only inlines one that has run, so those of this assembly must be among the tokens `compiled`.
    pub(crate) fn targets(&self, compiled: &BTreeSet<u32>) -> HashMap<Slot, Vec<Callee>> {
        let (mut targets, mut known) = (HashMap::<_, Vec<_>>::new(), HashSet::new());
        for (row, method) in (1..).zip(&self.metadata.method_defs) {
            let table = Some(TableId::MethodDef);
            let own = (method.flags & VIRTUAL != 0).then_some((CodedIndex { table, row }, None));
            let mut addressed = None;
            // A delegate is made by loading a method's address, and passing that to its constructor.
            let delegates = self.opcodes(row).filter_map(|(_, opcode, token)| {
                let target =
                    std::mem::replace(&mut addressed, (opcode == LOAD_FUNCTION).then_some(token))?;
                let (class, ..) = self.callee(token, false).filter(|_| opcode == NEW_OBJECT)?;
                Some((target, Some(Slot::Delegate(class))))
            });
            for (token, of_delegate) in delegates.chain(own) {
                if let Some((_, slot, callee)) = self.callee(token, false)
                    && callee
                        .row
                        .is_none_or(|row| compiled.contains(&(METHOD_TOKENS | row)))
                {
                    let slot = of_delegate.unwrap_or(slot);
                    if known.insert((callee.row, callee.method.clone(), slot.clone())) {
                        targets.entry(slot).or_default().push(callee);
                    }
                }
            }
        }
        targets
    }

    fn instruction(&self, opcode: usize, token: CodedIndex) -> Option<Instruction> {
        let (allocates, calls) = match opcode {
            BOX | CONSTRAINED => (Some(self.type_name(token)?), None),
            NEW_ARRAY => (Some(self.type_name(token)? + "[]"), None),
            CALL | CALL_VIRTUAL | NEW_OBJECT => {
                let (class, _, callee) = self.callee(token, opcode == CALL_VIRTUAL)?;
                ((opcode == NEW_OBJECT).then_some(class), Some(callee))
            }
            _ => return None,
        };
        Some(Instruction {
            offset: 0,
            boxes: matches!(opcode, BOX | CONSTRAINED),
            allocates: allocates.as_deref().map(short_type),
            calls,
        })
    }

    /// With its class's name, and its own slot.
    fn callee(&self, mut token: CodedIndex, is_virtual: bool) -> Option<(String, Slot, Callee)> {
        let metadata = &self.metadata;
        if token.table == Some(TableId::MethodSpec) {
            token = row(&metadata.method_specs, token.row)?.method;
        }
        let (class, name, signature, own) = match token.table? {
            TableId::MethodDef => {
                let owners = &metadata.type_defs;
                let class = CodedIndex {
                    table: Some(TableId::TypeDef),
                    row: owners.partition_point(|of| of.method_list <= token.row) as u32,
                };
                let method = row(&metadata.method_defs, token.row)?;
                (class, method.name, method.signature, Some(token.row))
            }
            TableId::MemberRef => {
                let member = row(&metadata.member_refs, token.row)?;
                (
                    member.class,
                    member.name,
                    member.signature,
                    self.generic_method(member),
                )
            }
            _ => return None,
        };
        let (class, name) = (self.type_name(class)?, metadata.strings.get(name).ok()?);
        let (method, lambda) = authors_name(&class, name);
        let definition = own.and_then(|own| row(&metadata.method_defs, own));
        // C# calls any instance method virtually. Of the framework's, those of interfaces and delegates lead to the user's.
        let indirect = is_virtual
            && match definition {
                Some(own) => own.flags & (VIRTUAL | ABSTRACT) != 0,
                None => name == INVOKE || is_interface(&short_type(&class)),
            };
        let may_inline = definition.is_some_and(|own| own.impl_flags & NO_INLINING == 0);
        let signature = MethodSig::parse_blob(self.signature(signature)?).ok()?;
        // An explicit implementation is named after its interface too.
        let slot = Slot::Virtual(name.rsplit('.').next()?.into(), signature.params.len());
        let callee = Callee {
            method,
            lambda,
            row: own,
            may_inline,
            parameters: signature.params.len(),
            returns: self
                .signature_name(&signature.return_type, DEEPEST)
                .as_deref()
                .map(short_type),
            slot: indirect.then(|| {
                match name == INVOKE
                    && definition.is_none_or(|own| own.impl_flags & BY_RUNTIME == BY_RUNTIME)
                {
                    true => Slot::Delegate(class.clone()),
                    false => slot.clone(),
                }
            }),
        };
        Some((class, slot, callee))
    }

    /// A method of one of the assembly's own generic classes is called through a reference.
    fn generic_method(&self, member: &clrmeta::MemberRefRow) -> Option<u32> {
        let class = Some(member.class).filter(|of| of.table == Some(TableId::TypeSpec))?;
        let TypeSig::GenericInst { type_ref, .. } = self.type_spec(class.row)? else {
            return None;
        };
        let class = CodedIndex::decode(CodedIndexKind::TypeDefOrRef, type_ref);
        let class = Some(class).filter(|of| of.table == Some(TableId::TypeDef))?;
        let methods = &self.metadata.method_defs;
        let first = |class| row(&self.metadata.type_defs, class).map(|of| of.method_list);
        (first(class.row)?..first(class.row + 1).unwrap_or(u32::MAX))
            .map_while(|index| Some((index, row(methods, index)?)))
            .find(|(_, of)| (of.name, of.signature) == (member.name, member.signature))
            .map(|(index, _)| index)
    }
}

/// By .NET's convention for names. Another assembly's flags are not at hand.
fn is_interface(name: &str) -> bool {
    matches!(name.as_bytes(), [b'I', b'A'..=b'Z', ..])
}
