"""Write a table in each format as other programs do. Each returns the options that read it."""

import csv
import gzip

import arff
import h5py
import numpy as np
import openpyxl
import pandas as pd
from scipy import io, sparse


def ids_of(X):
    return [f"s{row}" for row in range(len(X))]


def cells(values, gap=""):
    return [gap if np.isnan(value) else repr(value) for value in values.tolist()]


def frame(X, y, names):
    return pd.DataFrame(X, columns=names, index=ids_of(X)).assign(outcome=y)


def pandas_csv(path, X, y, names):
    frame(X, y, names).to_csv(path)
    return {"target": "outcome"}


def european_csv(path, X, y, names):
    frame(X, y, names).to_csv(path, sep=";", decimal=",", encoding="utf-8-sig", na_rep="NA")
    return {"target": "outcome"}


def genes_in_rows(path, X, y, names):
    with gzip.open(path, "wt", encoding="utf-8", newline="") as file:
        rows = [[name, *cells(column)] for name, column in zip(names, X.T, strict=True)]
        csv.writer(file, delimiter="\t").writerows([["gene", *ids_of(X)], *rows])
    labels = path.with_name("labels.csv")
    frame(X, y, names)[["outcome"]][::-1].to_csv(labels)
    return {"transpose": True, "labels": labels}


def workbook(path, X, y, names):
    book = openpyxl.Workbook()
    book.active.append([*names, "outcome"])
    for cell in book.active[1]:
        cell.data_type = "s"
    for row, label in zip(X, y, strict=True):
        book.active.append([*cells(row, None), label])  # as text, which keeps every digit
    book.save(path)
    return {"target": "outcome"}


def parquet(path, X, y, names):
    frame(X, y, names).astype({"outcome": "category"}).to_parquet(path)
    return {"target": "outcome"}


def npz(path, X, y, names):
    np.savez_compressed(path, X=np.asfortranarray(X), y=y, feature_names=names)
    return {}


def matlab(path, X, y, names):
    io.savemat(path, {"X": X, "Y": y, "feature_names": np.array(names, dtype=object)})
    return {}


def matlab_sparse(path, X, y, names):
    arrays = {"fea": sparse.csc_array(X), "gnd": np.array(y, dtype=object), "feature_names": names}
    io.savemat(path, arrays, do_compression=True)
    return {}


def matlab_73(path, X, y, names, is_sparse=False):
    with h5py.File(path, "w", userblock_size=512) as file:
        if is_sparse:
            matrix, group = sparse.csc_array(X), file.create_group("X")
            group.attrs["MATLAB_sparse"] = np.uint64(len(X))
            group["data"] = matrix.data
            group["ir"], group["jc"] = np.uint64(matrix.indices), np.uint64(matrix.indptr)
        else:
            file["X"] = X.T
        for name, texts in {"Y": y, "feature_names": names}.items():
            cell = file.create_dataset(name, (1, len(texts)), h5py.ref_dtype)
            cell.attrs["MATLAB_class"] = np.bytes_("cell")
            for i, text in enumerate(texts):
                codes = np.frombuffer(text.encode("utf-16le"), "<u2")[:, None]
                chars = file.create_dataset(f"#refs#/{name}{i}", data=codes)
                chars.attrs["MATLAB_class"] = np.bytes_("char")
                cell[0, i] = chars.ref
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file")
    return {}


def matlab_73_sparse(path, X, y, names):
    return matlab_73(path, X, y, names, is_sparse=True)


def weka(path, X, y, names):
    attributes = [(f"f{j}", "REAL") for j in range(len(names))] + [("outcome", sorted({*y, "zz"}))]
    rows = [[*cells(row, None), label] for row, label in zip(X, y, strict=True)]
    path.write_text(arff.dumps({"relation": "t", "attributes": attributes, "data": rows}), "utf-8")
    return {}


def libsvm(path, X, y, names):
    def pairs(row):
        last = len(row)  # written even if zero, since nothing else gives the width
        return (f"{j}:{v!r}" for j, v in enumerate(row.tolist(), 1) if v or j == last)

    codes = np.unique(y, return_inverse=True)[1]
    lines = [f"{code} {' '.join(pairs(row))}\n" for code, row in zip(codes, X, strict=True)]
    path.write_text("".join(lines))
    return {}


def h5ad(path, X, y, names, layout=None):
    with h5py.File(path, "w") as file:
        if layout:
            matrix, group = getattr(sparse, f"{layout}_array")(X), file.create_group("X")
            group.attrs.update({"encoding-type": f"{layout}_matrix", "shape": X.shape})
            group.update({part: getattr(matrix, part) for part in ("data", "indices", "indptr")})
        else:
            file["X"] = X
        levels = ["unused", *sorted(set(y), reverse=True)]
        file["obs/_index"], file["var/_index"] = ids_of(X), names
        file["obs/outcome/categories"] = levels
        file["obs/outcome/codes"] = [levels.index(label) for label in y]
        file["obs/depth/values"], file["obs/depth/mask"] = range(len(X)), np.arange(len(X)) == 0
        file["obs"].attrs["_index"] = file["var"].attrs["_index"] = "_index"
    return {"target": "outcome"}


def h5ad_csr(path, X, y, names):
    return h5ad(path, X, y, names, "csr")


def h5ad_csc(path, X, y, names):
    return h5ad(path, X, y, names, "csc")


def save_lines(path, rows):
    path.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows), "utf-8")


def gct(path, X, y, names):
    genes = [[name, 'a 5" probe', *cells(column)] for name, column in zip(names, X.T, strict=True)]
    save_lines(path, [["#1.2"], X.T.shape, ["Name", "Description", *ids_of(X)], *genes])
    codes, levels = pd.factorize(pd.Series(y))
    save_lines(path.with_suffix(".cls"), [[len(y), len(levels), 1], ["#", *levels], codes])
    return {"labels": path.with_suffix(".cls")}


def gct_13(path, X, y, names):
    genes = [[name, 7, *cells(column)] for name, column in zip(names, X.T, strict=True)]
    top = [["#1.3"], [*X.T.shape, 1, 1], ["id", "chromosome", *ids_of(X)], ["outcome", "na", *y]]
    save_lines(path, top + genes)
    return {"target": "outcome"}


def geo(path, X, y, names):
    def quoted(texts):
        return ['"' + text.replace('"', '""') + '"' for text in texts]

    # Every other sample lists its two characteristics in the opposite order.
    pairs = [[f"outcome: {label}", f"age: {i}"][:: (-1) ** i] for i, label in enumerate(y)]
    rows = [["!Series_title", '"An unpaired " mark"']]
    rows += [["!Sample_characteristics_ch1", *quoted(line)] for line in zip(*pairs, strict=True)]
    rows += [["!series_matrix_table_begin"], quoted(["ID_REF", *ids_of(X)])]
    rows += [[n, *cells(column, "null")] for n, column in zip(quoted(names), X.T, strict=True)]
    save_lines(path, [*rows, ["!series_matrix_table_end"]])
    return {"target": "outcome"}


SUFFIXES = {
    pandas_csv: ".csv",
    european_csv: ".csv",
    genes_in_rows: ".tsv.gz",
    workbook: ".xlsx",
    parquet: ".parquet",
    npz: ".npz",
    matlab: ".mat",
    matlab_sparse: ".mat",
    matlab_73: ".mat",
    matlab_73_sparse: ".mat",
    weka: ".arff",
    libsvm: ".libsvm",
    h5ad: ".h5ad",
    h5ad_csr: ".h5ad",
    h5ad_csc: ".h5ad",
    gct: ".gct",
    gct_13: ".gct",
    geo: ".txt",
}
WITHOUT_NAMES = (weka, libsvm)
