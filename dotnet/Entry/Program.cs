using System;
using System.IO;
using System.Reflection;

namespace GcTest.Entry;

/// <summary>What Tizen starts in a wrapped package: the recorder, then the app's own Main.</summary>
internal static class Program
{
    /// <summary>gctest writes the app's file name over these 128 characters, so the hand-over needs no file to be read.</summary>
    private const string Exec =
        "gctest:exec/////////////////////////////////////////////////////" +
        "////////////////////////////////////////////////////////////////";

    private static int Main(string[] args)
    {
        string file = Exec.TrimEnd('/');
        Recorder.Start(Path.GetFileNameWithoutExtension(file));
        MethodInfo main = Load(file).EntryPoint ?? throw new MissingMethodException($"{file} has no Main");
        object?[] arguments = main.GetParameters().Length == 0 ? [] : [args];
        object? status = main.Invoke(null, BindingFlags.DoNotWrapExceptions, null, arguments, null);
        Recorder.Stop();
        return status is int code ? code : Environment.ExitCode;
    }

    private static Assembly Load(string file)
    {
        try
        {
            // By name, so that Tizen's launcher can give the code that it compiled at installation.
            return Assembly.Load(new AssemblyName { Name = Path.GetFileNameWithoutExtension(file) });
        }
        catch (IOException)
        {
            return Assembly.LoadFrom(Path.Combine(Path.GetDirectoryName(typeof(Program).Assembly.Location), file));
        }
    }
}
