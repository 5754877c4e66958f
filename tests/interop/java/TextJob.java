import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapred.FileInputFormat;
import org.apache.hadoop.mapred.FileOutputFormat;
import org.apache.hadoop.mapred.JobClient;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.KeyValueTextInputFormat;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/**
 * The old-API job that Streaming builds, without its commands: Text pairs in and out. Arguments:
 * INPUT, then for each job OUTPUT and its settings, as lines of name=value.
 */
public class TextJob extends Configured implements Tool {
  @Override
  public int run(String[] args) throws Exception {
    for (int at = 1; at < args.length; at += 2) {
      JobConf job = new JobConf(getConf());
      for (String setting : args[at + 1].split("\n")) {
        job.set(setting.split("=", 2)[0], setting.split("=", 2)[1]);
      }
      job.setInputFormat(KeyValueTextInputFormat.class);
      job.setOutputKeyClass(Text.class);
      job.setOutputValueClass(Text.class);
      FileInputFormat.addInputPath(job, new Path(args[0]));
      FileOutputFormat.setOutputPath(job, new Path(args[at]));
      JobClient.runJob(job);
    }
    return 0;
  }

  public static void main(String[] args) throws Exception {
    System.exit(ToolRunner.run(new TextJob(), args));
  }
}
