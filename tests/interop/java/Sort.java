import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Partitioner;
import org.apache.hadoop.mapreduce.lib.input.SequenceFileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.SequenceFileOutputFormat;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/** Sort [GENERIC OPTIONS] INPUT... OUTPUT: sorts SequenceFiles of BytesWritable pairs by key. */
public class Sort extends Configured implements Tool {
  /** Total order, in even parts if the keys are random. */
  public static class ByFirstByte extends Partitioner<BytesWritable, BytesWritable> {
    @Override
    public int getPartition(BytesWritable key, BytesWritable value, int parts) {
      return (key.getBytes()[0] & 0xFF) * parts / 256;
    }
  }

  public static void main(String[] arguments) throws Exception {
    System.exit(ToolRunner.run(new Sort(), arguments));
  }

  @Override
  public int run(String[] paths) throws Exception {
    Job job = Job.getInstance(getConf());
    job.setInputFormatClass(SequenceFileInputFormat.class);
    job.setOutputFormatClass(SequenceFileOutputFormat.class);
    job.setOutputKeyClass(BytesWritable.class);
    job.setOutputValueClass(BytesWritable.class);
    for (int index = 0; index < paths.length - 1; index++) {
      SequenceFileInputFormat.addInputPath(job, new Path(paths[index]));
    }
    SequenceFileOutputFormat.setOutputPath(job, new Path(paths[paths.length - 1]));
    return job.waitForCompletion(false) ? 0 : 1;
  }
}
