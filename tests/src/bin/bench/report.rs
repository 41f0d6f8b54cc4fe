//! The figures, as tables and as JSON.

use std::fmt::{self, Display, Formatter};

use nml_tests::workloads::Variant;
use serde_json::{Value, json};

/// All that was measured. Each list of figures follows `simulators`, in which ours is first.
pub struct Report {
    pub runs: u32,
    pub scale: u32,
    pub simulators: Vec<&'static str>,
    /// The peers that were asked for but not found.
    pub missing: Vec<&'static str>,
    pub tables: Vec<Table>,
    pub start_up: Vec<StartUp>,
    pub compile_seconds: f64,
}

/// The kernels of one variant. There is at least one.
pub struct Table {
    pub variant: Variant,
    pub rows: Vec<Row>,
}

pub struct Row {
    pub kernel: String,
    pub instructions: u64,
    pub seconds: Vec<f64>,
}

/// One simulator's run of the empty program.
pub struct StartUp {
    pub seconds: f64,
    pub peak_kib: Option<u64>,
}

impl Table {
    fn geometric_mean(&self) -> Row {
        let mean = |figure: &dyn Fn(&Row) -> f64| {
            let logarithms = self.rows.iter().map(|row| figure(row).ln());
            (logarithms.sum::<f64>() / self.rows.len() as f64).exp()
        };
        Row {
            kernel: "geometric mean".into(),
            instructions: mean(&|row| row.instructions as f64).round() as u64,
            seconds: (0..self.rows[0].seconds.len())
                .map(|simulator| mean(&|row| row.seconds[simulator]))
                .collect(),
        }
    }
}

impl Row {
    fn mips(&self, simulator: usize) -> f64 {
        self.instructions as f64 / self.seconds[simulator] / 1e6
    }

    /// How many times as fast as this simulator ours is.
    fn speed_up(&self, simulator: usize) -> f64 {
        self.seconds[simulator] / self.seconds[0]
    }
}

impl Report {
    pub fn to_json(&self) -> Value {
        let row = |row: &Row| {
            self.by_simulator(|simulator| {
                json!({
                    "seconds": row.seconds[simulator],
                    "mips": row.mips(simulator),
                    "nml_speed_up": row.speed_up(simulator),
                })
            })
        };
        let table = |table: &Table| {
            let kernels: Value = table
                .rows
                .iter()
                .map(|kernel| {
                    json!({
                        "kernel": kernel.kernel,
                        "instructions": kernel.instructions,
                        "simulators": row(kernel),
                    })
                })
                .collect();
            json!({
                "variant": table.variant.name(),
                "kernels": kernels,
                "geometric_mean": row(&table.geometric_mean()),
            })
        };
        json!({
            "runs": self.runs,
            "scale": self.scale,
            "missing": self.missing,
            "variants": self.tables.iter().map(table).collect::<Value>(),
            "start_up": self.by_simulator(|simulator| {
                let StartUp { seconds, peak_kib } = self.start_up[simulator];
                json!({ "seconds": seconds, "peak_kib": peak_kib })
            }),
            "compile_seconds": self.compile_seconds,
        })
    }

    fn by_simulator(&self, figures: impl Fn(usize) -> Value) -> Value {
        let names = self.simulators.iter().enumerate();
        names
            .map(|(simulator, name)| (*name, figures(simulator)))
            .collect()
    }

    fn write_table(&self, f: &mut Formatter<'_>, table: &Table) -> fmt::Result {
        write!(f, "\n{:<14}", table.variant.name())?;
        for name in &self.simulators {
            write!(f, "{:>10}{:>7}", format!("{name} s"), "MIPS")?;
        }
        for name in &self.simulators[1..] {
            write!(f, "{:>10}", format!("vs {name}"))?;
        }
        for row in table.rows.iter().chain([&table.geometric_mean()]) {
            write!(f, "\n{:<14}", row.kernel)?;
            for (simulator, seconds) in row.seconds.iter().enumerate() {
                write!(f, "{seconds:>10.3}{:>7.0}", row.mips(simulator))?;
            }
            for peer in 1..self.simulators.len() {
                write!(f, "{:>9.2}x", row.speed_up(peer))?;
            }
        }
        writeln!(f)
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "Wall time at scale {}, best of {}. A ratio above 1 means that nml is faster.",
            self.scale, self.runs
        )?;
        for name in &self.missing {
            writeln!(f, "{name} is missing.")?;
        }
        for table in &self.tables {
            self.write_table(f, table)?;
        }
        writeln!(f, "\n{:<14}{:>10}  peak memory", "empty program", "ms")?;
        for (name, start_up) in self.simulators.iter().zip(&self.start_up) {
            let memory = match start_up.peak_kib {
                Some(kib) => format!("{:.1} MiB", kib as f64 / 1024.0),
                None => "GNU time is missing".into(),
            };
            writeln!(
                f,
                "{name:<14}{:>10.1}  {memory:>11}",
                start_up.seconds * 1e3
            )?;
        }
        writeln!(
            f,
            "\nnmlc compiles specs/riscv.nml in {:.3} s.",
            self.compile_seconds
        )
    }
}
