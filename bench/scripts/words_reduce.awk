BEGIN { FS = OFS = "\t" }
$1 "" != word { if (NR > 1) print word, count; word = $1; count = 0 }
{ count += $2 }
END { if (NR) print word, count }
