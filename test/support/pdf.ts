import { deflateSync } from "node:zlib";

/** A PDF with one page for each of these content streams. `trailer` adds entries, such as one for encryption. */
export function pdfOfStreams(streams: (string | Buffer)[], trailer = ""): Buffer {
  const font = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>";
  const kids = streams.map((_, index) => `${3 + index * 2} 0 R`).join(" ");
  const objects = [
    "<</Type/Catalog/Pages 2 0 R>>",
    `<</Type/Pages/Kids[${kids}]/Count ${streams.length}>>`,
    ...streams.flatMap((stream, index) => {
      const packed = deflateSync(stream).toString("latin1");
      return [
        `<</Type/Page/Parent 2 0 R/MediaBox[0 0 400 600]/Contents ${4 + index * 2} 0 R/Resources${font}>>`,
        `<</Length ${packed.length}/Filter/FlateDecode>>stream\n${packed}\nendstream`,
      ];
    }),
  ];
  const body = objects.map((object, index) => `${index + 1} 0 obj${object} endobj\n`).join("");
  return Buffer.from(`%PDF-1.4\n${body}trailer<</Root 1 0 R${trailer}>>\n%%EOF`, "latin1");
}

/** A PDF whose pages have these lines of text. */
export function pdfOf(...pages: string[][]): Buffer {
  return pdfOfStreams(
    pages.map((lines) => `BT /F 10 Tf 14 TL 30 570 Td ${lines.map((line) => `(${line})'`).join("")} ET`),
  );
}

/** Its one page is red all over, and has no text. */
export const SCANNED_PDF = pdfOfStreams(["1 0 0 rg 0 0 400 600 re f"]);

const KEY = `<${"ab".repeat(32)}>`;
export const ENCRYPTED_PDF = pdfOfStreams(
  ["BT ET"],
  `/Encrypt<</Filter/Standard/V 1/R 2/O${KEY}/U${KEY}/P -4>>/ID[<00><00>]`,
);
