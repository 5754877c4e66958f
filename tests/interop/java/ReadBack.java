import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import org.apache.hadoop.io.ArrayWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapred.FileInputFormat;
import org.apache.hadoop.mapred.InputFormat;
import org.apache.hadoop.mapred.InputSplit;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.KeyValueTextInputFormat;
import org.apache.hadoop.mapred.RecordReader;
import org.apache.hadoop.mapred.Reporter;
import org.apache.hadoop.mapred.SequenceFileInputFormat;

/**
 * ReadBack FOLDER...: reads each in several splits, as a job would, and prints its records to
 * FOLDER.txt. A folder holds SequenceFiles, unless its name ends with "-lines".
 */
public class ReadBack {
  public static class Words extends ArrayWritable {
    public Words() {
      super(Text.class);
    }

    @Override
    public String toString() {
      return String.join("|", toStrings());
    }
  }

  public static void main(String[] folders) throws Exception {
    for (String folder : folders) {
      JobConf conf = new JobConf();
      FileInputFormat.setInputPaths(conf, folder);
      try (PrintWriter out = new PrintWriter(folder + ".txt", StandardCharsets.UTF_8)) {
        if (folder.endsWith("-lines")) {
          KeyValueTextInputFormat format = new KeyValueTextInputFormat();
          format.configure(conf);
          print(format, conf, out);
        } else {
          print(new SequenceFileInputFormat<>(), conf, out);
        }
      }
    }
  }

  private static <K, V> void print(InputFormat<K, V> format, JobConf conf, PrintWriter out)
      throws Exception {
    for (InputSplit split : format.getSplits(conf, 5)) {
      try (RecordReader<K, V> reader = format.getRecordReader(split, conf, Reporter.NULL)) {
        K key = reader.createKey();
        V value = reader.createValue();
        while (reader.next(key, value)) {
          out.print(key + "\t" + value + "\n");
        }
      }
    }
  }
}
