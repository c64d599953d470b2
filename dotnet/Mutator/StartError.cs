using System;
using System.IO;
using System.Linq;
using System.Net;
using System.Net.Sockets;
using System.Text;
using System.Text.RegularExpressions;
using System.Threading;

namespace GcTest;

/// <summary>Tells the computer why the library did not start, since the library's own socket cannot.</summary>
public static class StartError
{
    private const string LaunchFolder = "/home/owner/share/tmp/sdk_tools";

    /// <summary>Escaped, this many characters still fit the greeting's 4096 bytes.</summary>
    private const int LongestMessage = 600;

    /// <summary>If a computer pushed this launch file, greets each of its connections with the message. Never throws.</summary>
    public static void Send(string launchFileName, string message) =>
        new Thread(() => Attempt(() => Serve(launchFileName, message))) { IsBackground = true }.Start();

    private static void Serve(string launchFileName, string message)
    {
        string path = Path.Combine(Environment.GetEnvironmentVariable("GCTEST_LAUNCH_FOLDER") ?? LaunchFolder, launchFileName);
        string launch = File.ReadAllText(path);
        Attempt(() => File.Delete(path));
        string Field(string key) => Regex.Match(launch, $"\"{key}\"\\s*:\\s*\"([^\"\\\\]*)\"").Groups[1].Value;
        string escaped = string.Concat(message.Take(LongestMessage).Select(Escape));
        byte[] greeting = Encoding.UTF8.GetBytes($"{{\"run_id\":\"{Field("run_id")}\",\"error\":\"{escaped}\"}}\n");

        string[] address = Field("listen").Split(':');
        var listener = new TcpListener(IPAddress.Parse(address[0]), int.Parse(address[1], null));
        listener.Start();
        while (true)
        {
            using Socket peer = listener.AcceptSocket();
            Attempt(() => peer.Send(greeting));
        }
    }

    private static string Escape(char letter) => letter is < ' ' or '"' or '\\' ? $"\\u{(int)letter:x4}" : letter.ToString();

    private static void Attempt(Action action)
    {
        try
        {
            action();
        }
        catch (Exception)
        {
            // No launch file, or no socket: the screen and the log still have the message.
        }
    }
}
