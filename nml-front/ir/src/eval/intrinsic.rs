//! The intrinsics, and the hooks that memory accesses call.

use nml_runtime::{AccessKind, Bus, Hooks, Info, memory};

use super::run::{Run, nothing};
use super::{Abandon, Evaluated, Evaluator, float};
use crate::{Bits, Hook, Intrinsic, Role, StorageId, StorageKind};

impl Run<'_, '_> {
    /// Applies an intrinsic whose result has `width` bits.
    pub fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        operands: &[Bits],
        width: u32,
    ) -> Evaluated<Bits> {
        let number = |position: usize| operands[position].low_u64();
        match intrinsic {
            Intrinsic::Float(op, format) => {
                let mut flags = self.hart.role(Role::FloatFlags) as u8;
                let result = float::apply(op, format, operands, width, &mut flags);
                self.hart.set_role(Role::FloatFlags, flags.into());
                return Ok(result);
            }
            Intrinsic::Load(kind) => return self.load(kind, number(0), width),
            Intrinsic::Store(kind) => {
                let stored = self.store(kind, number(0), &operands[1])?;
                return Ok(Bits::new(width, u8::from(stored)));
            }
            Intrinsic::RetiredInstructions => {
                let retired = self.bus.retired_instructions(self.hart.retired);
                return Ok(Bits::new(64, retired));
            }
            Intrinsic::Fence => memory::fence(self.bus, number(0) as u8, number(1) as u8)?,
            Intrinsic::Unit(..) | Intrinsic::Barrier => unreachable!("only the passes see these"),
            Intrinsic::AnnounceContext => self.announce_context(),
            Intrinsic::CancelReservation => self.bus.cancel_reservation(),
            Intrinsic::FlushTranslations => self.bus.flush_translations(),
            Intrinsic::DoNotCacheTranslation => self.bus.do_not_cache_translation(),
        }
        Ok(nothing())
    }

    pub fn load(&mut self, kind: AccessKind, address: u64, width: u32) -> Evaluated<Bits> {
        self.announce_context();
        let value = memory::load_as(self.hart, self.bus, kind, address, width as usize / 8)?;
        Ok(Bits::new(width, value))
    }

    /// Returns whether the store happened.
    pub fn store(&mut self, kind: AccessKind, address: u64, value: &Bits) -> Evaluated<bool> {
        self.announce_context();
        let size = value.width() as usize / 8;
        memory::store_as(self.hart, self.bus, kind, address, size, value.low_u128())
    }

    pub fn fetch(&mut self, address: u64, bytes: &mut [u8]) -> Evaluated<()> {
        self.announce_context();
        let address = address & self.hart.info.address_mask();
        memory::read(self.hart, self.bus, AccessKind::Fetch, address, bytes)
    }

    /// Keys the bus's cached translations on every context register, which saves finding out
    /// those that `translate` reads.
    fn announce_context(&mut self) {
        let mut context = nothing();
        for (id, storage) in self.hart.spec.storages.iter().enumerate() {
            if storage.kind == StorageKind::Context {
                context = context.concat(&self.hart.get(StorageId(id), 0));
            }
        }
        self.bus.set_translation_context(context.low_u128());
    }
}

impl Hooks for Evaluator<'_> {
    type Exception = Abandon;

    fn info(&self) -> &Info {
        &self.info
    }

    fn translate(
        &mut self,
        bus: &mut dyn Bus,
        address: u64,
        size: u8,
        kind: AccessKind,
    ) -> Evaluated<u64> {
        let physical = self.hook(bus, Hook::Translate, &[address, size.into(), kind as u64])?;
        Ok(physical.map_or(address, |physical| physical.low_u64()))
    }

    fn misaligned(&mut self, bus: &mut dyn Bus, address: u64, kind: AccessKind) -> Evaluated<()> {
        self.hook(bus, Hook::Misaligned, &[address, kind as u64])
            .map(drop)
    }

    fn access_fault(&mut self, bus: &mut dyn Bus, address: u64, kind: AccessKind) -> Evaluated<()> {
        self.hook(bus, Hook::AccessFault, &[address, kind as u64])
            .map(drop)
    }
}
