//! An allocator for one short run. Syntax trees and tokens are millions of small blocks, on which
//! the system's allocator spends about as long as all the rest of the compiler does.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr::null_mut;

/// The alignment of every small block, and the step between their sizes.
const GRAIN: usize = 16;
/// How many sizes of small block there are. Larger blocks come from the system.
const SIZES: usize = 64;
/// What a thread takes from the system at a time. It is never given back.
const CHUNK: Layout = Layout::new::<[Grain; 16 << 10]>();

#[repr(align(16))]
struct Grain {
    _bytes: [u8; GRAIN],
}

/// Keeps freed small blocks for the thread that freed them.
pub struct Recycler;

struct Pool {
    /// For each size, a list that is linked through the first word of each block.
    free: [Cell<*mut u8>; SIZES],
    /// The start and the length of what is left of the latest chunk.
    rest: Cell<(*mut u8, usize)>,
}

thread_local! {
    // Without a destructor, this is there for the whole life of a thread and never allocates.
    static POOL: Pool = const {
        Pool {
            free: [const { Cell::new(null_mut()) }; SIZES],
            rest: Cell::new((null_mut(), 0)),
        }
    };
}

/// The position of the list for such blocks, if they are small.
fn list_for(layout: Layout) -> Option<usize> {
    let list = layout.size().saturating_sub(1) / GRAIN;
    (list < SIZES && layout.align() <= GRAIN).then_some(list)
}

impl Pool {
    fn take(&self, list: usize) -> *mut u8 {
        let block = self.free[list].get();
        if !block.is_null() {
            // SAFETY: `dealloc` wrote the link, and nothing else has the block while it is listed.
            self.free[list].set(unsafe { block.cast::<*mut u8>().read() });
            return block;
        }
        let size = (list + 1) * GRAIN;
        let (start, length) = match self.rest.get() {
            // SAFETY: a chunk is not empty.
            (_, length) if length < size => (unsafe { System.alloc(CHUNK) }, CHUNK.size()),
            rest => rest,
        };
        if !start.is_null() {
            self.rest.set((start.wrapping_add(size), length - size));
        }
        start
    }
}

// SAFETY: a small block is a multiple of `GRAIN` into an aligned chunk that lives forever, is as
// large as any layout of its list, and is either in use or on one list. The system has the others.
unsafe impl GlobalAlloc for Recycler {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match list_for(layout) {
            Some(list) => POOL.with(|pool| pool.take(list)),
            // SAFETY: the caller has the same duties.
            None => unsafe { System.alloc(layout) },
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        match list_for(layout) {
            Some(list) => {
                let next = POOL.with(|pool| pool.free[list].replace(block));
                // SAFETY: the caller gives the block up, and it is large and aligned enough.
                unsafe { block.cast::<*mut u8>().write(next) }
            }
            // SAFETY: a block with this layout came from the system.
            None => unsafe { System.dealloc(block, layout) },
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller promises that this is a valid layout.
        let wanted = unsafe { Layout::from_size_align_unchecked(size, layout.align()) };
        match (list_for(layout), list_for(wanted)) {
            // SAFETY: the block came from the system, and the caller has the same duties.
            (None, None) => unsafe { System.realloc(block, layout, size) },
            (old, new) if old == new => block,
            // SAFETY: the two blocks are apart, and each holds what is copied.
            _ => unsafe {
                let moved = self.alloc(wanted);
                if !moved.is_null() {
                    moved.copy_from_nonoverlapping(block, layout.size().min(size));
                    self.dealloc(block, layout);
                }
                moved
            },
        }
    }
}
