//! Reading columns, pairs and matrices from a file of any format.

use std::path::Path;

use super::npy::{self, Npy};
use super::npz::{self, Npz};
use super::select::{Heading, Request, Role};
use super::text::{self, Dialect};
use super::{Column, DType, Keys, Matrix};
use crate::error::{Context, Result, bail};
use crate::input::{self, Contents};
use crate::process;
use crate::sink::Sink;

/// Reads files; the path `-` is stdin.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    /// The type of the numbers that a command works on, and of any `.bin` file that has no other.
    pub dtype: Option<DType>,
    pub key_dtype: Option<DType>,
    pub value_dtype: Option<DType>,
    pub dialect: Dialect,
    pub sink: &'a dyn Sink,
}

/// Where keys and values are.
#[derive(Clone, Copy)]
pub enum Pairs<'a> {
    /// Columns of one table, by header or by number from 1.
    Table {
        path: &'a Path,
        keys: Option<&'a str>,
        values: Option<&'a str>,
    },
    Files {
        keys: &'a Path,
        values: Option<&'a Path>,
    },
}

/// What a command does with values.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Values {
    /// They must be there.
    Required,
    /// They are read only if they are named, and a table of several columns must name its keys.
    IfNamed,
    /// They are never read, but a table may hold them in its second column.
    Ignored,
}

enum Source {
    Array(Npy),
    Archive(Npz),
    Text(Contents),
}

impl Reader<'_> {
    /// One column of numbers. `column` is what `--column` says.
    pub fn column(&self, path: &Path, column: Option<&str>) -> Result<Column> {
        Ok(self.one(path, Request { flag: "--column", name: column, role: Some(Role::Numbers(self.dtype)) })?.ids)
    }

    /// A file that holds only lookup keys, such as queries. [`Keys::unify`] makes them comparable with others.
    pub fn keys(&self, path: &Path) -> Result<Keys> {
        self.one(path, Request { flag: "", name: None, role: Some(Role::Keys(self.key_dtype)) })
    }

    /// Keys that are numbers of any type, as for sorting, and as many values. `dtype` is the keys' type.
    pub fn number_pairs(&self, pairs: Pairs, values: Values) -> Result<(Column, Option<Column>)> {
        let (keys, values) =
            self.pairs(pairs, Role::Numbers(self.key_dtype.or(self.dtype)), self.value_dtype, values)?;
        Ok((keys.ids, values))
    }

    /// Keys for lookups or grouping, and as many values. `dtype` is the values' type.
    pub fn lookup_pairs(&self, pairs: Pairs, values: Values) -> Result<(Keys, Option<Column>)> {
        self.pairs(pairs, Role::Keys(self.key_dtype), self.value_dtype.or(self.dtype), values)
    }

    /// A table of any shape, as f32 if the file or `dtype` says so and as f64 otherwise. A plain list is one column.
    pub fn matrix(&self, path: &Path) -> Result<Matrix> {
        if let Some(dtype) = self.dtype.filter(|dtype| !dtype.is_float()) {
            bail!("a matrix cannot be of type {dtype}"; "use --dtype f64 or --dtype f32");
        }
        let read = || {
            let array = match self.open(path, self.dtype)? {
                Source::Text(contents) => return text::matrix(&contents, self, path),
                Source::Array(array) => array,
                Source::Archive(mut archive) if archive.names.len() == 1 => archive.array(0)?,
                Source::Archive(archive) => bail!("it holds {} arrays, and one is needed", archive.names.len()),
            };
            let ((rows, columns), items) = (array.sides(), array.all()?);
            let own = if items.dtype() == DType::F32 { DType::F32 } else { DType::F64 };
            Ok(Matrix { rows, columns, items: items.cast(self.dtype.unwrap_or(own))? })
        };
        read().context(input::name(path))
    }

    /// One row or one column of floats, typed as by [`Reader::matrix`].
    pub fn vector(&self, path: &Path) -> Result<Column> {
        let Matrix { rows, columns, items } = self.matrix(path)?;
        if rows > 1 && columns > 1 {
            bail!("{}: its shape is {rows} x {columns}", input::name(path); "a vector is one row or one column");
        }
        Ok(items)
    }

    fn pairs(&self, pairs: Pairs, role: Role, dtype: Option<DType>, need: Values) -> Result<(Keys, Option<Column>)> {
        let value_role = (need != Values::Ignored).then_some(Role::Numbers(dtype));
        match pairs {
            Pairs::Table { path, keys, values } => {
                let mut requests = vec![Request { flag: "--keys", name: keys, role: Some(role) }];
                if need != Values::IfNamed || values.is_some() {
                    requests.push(Request { flag: "--values", name: values, role: value_role });
                }
                let mut columns = self.columns(path, &requests)?.into_iter();
                Ok((columns.next().expect("keys were requested"), columns.next().map(|values| values.ids)))
            }
            Pairs::Files { keys: key_path, values: value_path } => {
                if need == Values::Required && value_path.is_none() {
                    bail!("there are keys but no values"; "add --values FILE, or give one table as FILE");
                } else if key_path == "-" && value_path == Some(key_path) {
                    bail!("keys and values cannot both be stdin"; "give `-` as FILE to read one table from stdin");
                }
                let keys = self.one(key_path, Request { flag: "", name: None, role: Some(role) })?;
                let Some(path) = value_path.filter(|_| value_role.is_some()) else {
                    return Ok((keys, None));
                };
                let values = self.one(path, Request { flag: "", name: None, role: value_role })?.ids;
                if keys.ids.len() != values.len() {
                    let [key_name, value_name] = [key_path, path].map(input::name);
                    bail!(
                        "{key_name} holds {} keys, but {value_name} holds {} values", keys.ids.len(), values.len();
                        "the two must be of equal length"
                    );
                }
                Ok((keys, Some(values)))
            }
        }
    }

    fn one(&self, path: &Path, request: Request) -> Result<Keys> {
        Ok(self.columns(path, &[request])?.remove(0))
    }

    /// One column for each request that has a role. Numbers come as keys without a dictionary.
    fn columns(&self, path: &Path, requests: &[Request]) -> Result<Vec<Keys>> {
        if let Some(Role::Keys(Some(dtype @ (DType::F32 | DType::F64)))) = requests[0].role {
            bail!("keys cannot be of type {dtype}"; "leave out --key-dtype, and keys that are not integers are taken as text");
        }
        let raw_dtype = requests[0].role.and_then(|(Role::Numbers(dtype) | Role::Keys(dtype))| dtype).or(self.dtype);
        let read = || match self.open(path, raw_dtype)? {
            Source::Text(contents) => text::columns(&contents, self, path, requests),
            Source::Array(array) => {
                let chosen = Heading { width: array.sides().1, names: &[] }.choose(requests)?;
                chosen.into_iter().map(|(index, role)| in_role(&array, index, role)).collect()
            }
            Source::Archive(mut archive) => {
                let chosen = Heading { width: archive.names.len(), names: &archive.names }.choose(requests)?;
                let columns = chosen.into_iter().map(|(index, role)| archive.column(index, role));
                let columns: Vec<Keys> = columns.collect::<Result<_>>()?;
                if let [keys, values] = &columns[..]
                    && keys.ids.len() != values.ids.len()
                {
                    bail!("it holds {} keys but {} values", keys.ids.len(), values.ids.len());
                }
                Ok(columns)
            }
        };
        read().context(input::name(path))
    }

    fn open(&self, path: &Path, raw_dtype: Option<DType>) -> Result<Source> {
        process::phase(format!("reading {}", input::name(path)));
        let name = path.to_string_lossy().to_lowercase();
        let contents = Contents::open(path)?;
        // Raw items may start with any bytes, so only the name can say that they are packed.
        let contents = if name.ends_with(".bin") { contents } else { contents.unpacked()? };
        let named = |extension| input::unpacked_name(path).ends_with(extension);
        if contents.starts_with(npy::MAGIC) || named(".npy") {
            Npy::parse(contents).map(Source::Array)
        } else if named(".bin") {
            let Some(dtype) = raw_dtype else {
                bail!("a .bin file does not say what type its items are"; "add --dtype u32, i32, u64, i64, f32 or f64");
            };
            Npy::raw(contents, dtype).map(Source::Array)
        } else if contents.starts_with(npz::MAGIC) || named(".npz") {
            Npz::parse(contents).map(Source::Archive)
        } else {
            Ok(Source::Text(contents))
        }
    }
}

impl Npz {
    fn column(&mut self, index: usize, role: Role) -> Result<Keys> {
        let array = self.array(index)?;
        let (rows, columns) = array.sides();
        if columns != 1 {
            bail!("array {} has shape {rows} x {columns}, and one column is needed", self.names[index]);
        }
        in_role(&array, 0, role)
    }
}

fn in_role(array: &Npy, index: usize, role: Role) -> Result<Keys> {
    if role == Role::Keys(None)
        && let Some(words) = array.words(index)?
    {
        return Ok(words);
    }
    let column = array.column(index)?;
    let (Role::Numbers(dtype) | Role::Keys(dtype)) = role;
    let dtype = dtype.unwrap_or(column.dtype());
    if matches!(role, Role::Keys(_)) && dtype.is_float() {
        // NumPy makes an empty list an array of floats.
        if column.len() == 0 {
            return Ok(Column::from(Vec::<i64>::new()).into());
        }
        bail!("the keys are {dtype}, and keys must be integers or text"; "if they are whole numbers, add --key-dtype i64");
    }
    Ok(column.cast(dtype)?.into())
}
